import type { Shaper } from "./index.js";

/** A server or a client of the MCP SDK, version 1 or 2. */
export interface Connectable {
  connect(transport: any, ...rest: any[]): Promise<unknown>;
}

export interface ServerOptions {
  /** Who alone may redeem a request's handles, given what its transport knows. By default, whoever has its access token. */
  owner?: (extra?: { authInfo?: { token: string; clientId: string; extra?: Record<string, unknown> } }) => string | undefined;
}

/** Shapes a server's tools and their results, and returns it. Call this before it connects. */
export function shapeServer<T extends Connectable & { server?: Connectable }>(server: T, shaper?: Shaper, options?: ServerOptions): T;

/** Shapes the tools and results that a client gets, and returns it. Call this before it connects. */
export function shapeClient<T extends Connectable>(client: T, shaper?: Shaper): T;
