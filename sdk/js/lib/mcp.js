// Adapters for the MCP SDK. They work on a transport's messages, which are the same
// in each of its major versions. types/mcp.d.ts documents them.
import { randomUUID } from "node:crypto";
import { automaticShaper, knowsToolsOf } from "./shaper.js";

/**
 * @import { Call, Shaper } from "../types/index.js"
 * @typedef {Record<string, any>} Message
 * @typedef {(message: Message) => unknown} Send
 * @typedef {{start(): Promise<void>, send: (message: Message, options?: unknown) => Promise<void>,
 *   onmessage?: (message: Message, extra?: any) => void, onerror?: (error: any) => void}} Transport
 */

const META = "io.modelcontextprotocol/";

/** @type {typeof import("../types/mcp.js").shapeServer} */
export function shapeServer(server, shaper = automaticShaper(), options = {}) {
  const owner = options.owner ?? ((extra) => extra?.authInfo?.token);
  const inner = server.server ?? server;
  const connect = inner.connect.bind(inner);
  inner.connect = (/** @type {Transport} */ transport, ...rest) => {
    const [start, send, relay] = [transport.start.bind(transport), transport.send.bind(transport), new Relay(shaper)];
    transport.send = async (message, how) => {
      const shaped = await relay.toClient(message);
      if (shaped) await send(shaped, how);
    };
    // By then the server has set its handler, and no message has come.
    transport.start = () => {
      const handle = transport.onmessage;
      transport.onmessage = (message, extra) => {
        relay.toServer(message, { owner: owner(extra) }, (m) => handle?.(m, extra), send).catch((error) => transport.onerror?.(error));
      };
      return start();
    };
    return connect(transport, ...rest);
  };
  return server;
}

/** @type {typeof import("../types/mcp.js").shapeClient} */
export function shapeClient(client, shaper = automaticShaper()) {
  const connect = client.connect.bind(client);
  client.connect = async (/** @type {Transport} */ transport, ...rest) => {
    await connect(transport, ...rest);
    const [handle, send, relay] = [transport.onmessage, transport.send.bind(transport), new Relay(shaper)];
    // The name is left out: a profile is of what a program shows its model, and this one may show anything.
    transport.send = (message, options) => relay.toServer(message, { client: "" }, (m) => send(m, options), (m) => handle?.(m));
    transport.onmessage = (message, extra) => {
      relay.toClient(message).then((m) => m && handle?.(m, extra)).catch((error) => transport.onerror?.(error));
    };
  };
  return client;
}

/** Follows one connection. Only what concerns tools waits for the shaper. */
class Relay {
  #shaper;
  /** @type {string | undefined} */
  #client;
  /** @type {Map<unknown, (response: Message) => Promise<Message | void>>} by request */
  #awaited = new Map();
  /** @type {Set<unknown>} the calls that have not been passed on yet */
  #held = new Set();

  /** @param {Shaper} shaper */
  constructor(shaper) {
    this.#shaper = shaper;
  }

  /**
   * @param {Message} message
   * @param {Call} known
   * @param {Send} forward
   * @param {Send} respond
   */
  async toServer(message, known, forward, respond) {
    const { id, method, params } = message;
    if (method === "initialize") this.#client = params?.clientInfo?.name;
    const call = { client: params?._meta?.[`${META}clientInfo`]?.name ?? this.#client, ...known };
    if (method === "tools/call" && id !== undefined && typeof params?.name === "string") {
      return this.#call(message, call, forward, respond);
    } else if (method === "tools/list") {
      this.#onResult(id, (result) => this.#shaper.tools(result, { ...call, arguments: params }));
    } else if (method === "notifications/cancelled") {
      this.#held.delete(params?.requestId);
      this.#awaited.delete(params?.requestId);
    }
    await forward(message);
  }

  /**
   * @param {Message} message
   * @returns {Promise<Message | void>} nothing for a response to our own request
   */
  async toClient(message) {
    const handle = message.method ? undefined : this.#awaited.get(message.id);
    if (!handle) return message;
    this.#awaited.delete(message.id);
    return handle(message);
  }

  /**
   * @param {unknown} id
   * @param {(result: any) => Promise<unknown>} shape
   */
  #onResult(id, shape) {
    this.#awaited.set(id, async (response) => (response.result ? { ...response, result: await shape(response.result) } : response));
  }

  /**
   * @param {Message} request
   * @param {Call} known
   * @param {Send} forward
   * @param {Send} respond
   */
  async #call(request, known, forward, respond) {
    const { id, params } = request;
    const call = { ...known, arguments: params.arguments, id: params._meta?.callId };
    this.#held.add(id);
    if (!knowsToolsOf(this.#shaper, known.owner ?? "")) await this.#learnTools(params._meta, known, forward);
    const { answer, isError, arguments: forwarded } = await this.#shaper.intercept(params.name, call);
    if (!this.#held.delete(id)) return; // it was cancelled meanwhile
    if (answer !== undefined) {
      const complete = params._meta?.[`${META}protocolVersion`] && { resultType: "complete" };
      await respond({ jsonrpc: "2.0", id, result: { content: [{ type: "text", text: answer }], isError, ...complete } });
      return;
    }
    const start = performance.now();
    this.#onResult(id, async (result) => {
      if (!result.content && !result.structuredContent) return result; // it asks for input, or promises a task
      return this.#shaper.result(params.name, result, { ...call, seconds: (performance.now() - start) / 1000 });
    });
    await forward(forwarded ? { ...request, params: { ...params, arguments: forwarded } } : request);
  }

  /**
   * Lists the tools for a client that had its list from another replica.
   * @param {Message | undefined} meta of its call
   * @param {Call} call
   * @param {Send} forward
   */
  async #learnTools(meta, call, forward) {
    const _meta = { ...meta, progressToken: undefined };
    const [id, cursors] = [randomUUID(), new Set()];
    for (let cursor; !cursors.has(cursor); ) {
      cursors.add(cursor);
      const response = new Promise((resolve) => this.#awaited.set(id, async (m) => resolve(m)));
      await forward({ jsonrpc: "2.0", id, method: "tools/list", params: { cursor, _meta } });
      /** @type {{result?: {tools: any[], nextCursor?: string}}} */
      const { result = { tools: [] } } = await response;
      await this.#shaper.tools(result, { ...call, arguments: { cursor } });
      cursor = result.nextCursor;
    }
  }
}
