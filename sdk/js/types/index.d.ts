export interface Options {
  /** A policy file, or its content as an object. By default, what is safe for any tool. */
  policy?: string | URL | Record<string, unknown>;
  /** Chooses among the policy's servers, and names these tools in the record. */
  server?: string;
  /** How the model gets what was left out: by the tool tokpare_more, by running "tokpare more", or never. */
  recall?: "tool" | "shell" | "never";
  /** Keep what was left out where other processes find it, not in this one's memory. */
  sharedHandles?: boolean;
  /** o200k_base, cl100k_base or the path of a tokenizer.json. */
  tokenizer?: string;
  /** Record measurements in this file or postgres:// URL; true is the default store. */
  db?: string | boolean;
  /** Also record recent arguments and results. */
  capture?: boolean;
  labels?: { user?: string; host?: string; environment?: string };
  /** The milliseconds after which a call to the process is given up; 30,000 by default. */
  timeout?: number;
  /** Told once of each cause for a warning, in place of process.emitWarning. */
  onWarning?: (message: string) => void;
}

/** What is known of a call. Every member may be left out. */
export interface Call {
  /** As the model wrote them, or their JSON. They can show that a result is a file, not to be respelled. */
  arguments?: unknown;
  /** The tool's own, which can show the same. */
  description?: string;
  /** The one that the model gave the call. A call that is shaped twice under it is recorded once. */
  id?: string;
  /** The only user who may redeem the call's handles. */
  owner?: string;
  /** The conversation, for the record. */
  session?: string;
  /** An MCP client's name for itself, which says whether it shows its model text or structured data. */
  client?: string;
  /** How long the tool took, for the record. */
  seconds?: number;
}

/** A tool's definition, in MCP's form. */
export interface Definition {
  name: string;
  description?: string;
  inputSchema: Record<string, any>;
}

/** What to do with a call, before its tool runs. */
export interface Interception {
  /** If set, do not run the tool: give the model this, and do not shape it. */
  answer?: string;
  isError?: boolean;
  /** If set, run the tool with these, which lack any that the policy added. Shape its result under the model's. */
  arguments?: Record<string, unknown>;
}

/** The arguments of tokpare_more. */
export interface MoreRequest {
  handle: string;
  offset?: number;
  limit?: number;
  fields?: string[];
  jq?: string;
}

export interface Repaired {
  value: unknown;
  format: "toon" | "json" | "dense";
  fixes: { line: number; count: number; kind: string; message: string }[];
}

/**
 * Applies one policy, through one tokpare process that never keeps this one alive.
 *
 * The methods that shape never reject: the original goes on, with one warning for each cause.
 */
export class Shaper {
  /** @throws {PolicyError} if the policy cannot be read or is wrong, and TokpareError if another option is. */
  constructor(options?: Options);

  /** The ID of the tokpare process, while there is one. */
  readonly pid: number | undefined;

  /** Returns what to show the model of a tool's result: a text, or any value that JSON can hold, or a BigInt. */
  text(tool: string, value: unknown, call?: Call): Promise<string>;

  /** Shapes an MCP CallToolResult. If nothing changes, the same object is returned. */
  result<T extends object>(tool: string, result: T, call?: Call): Promise<T>;

  /** Shapes definitions. The list may lose hidden tools, and gain tokpare's own, which `intercept` answers. */
  tools(definitions: Definition[], call?: Call): Promise<Definition[]>;
  /** Shapes a result of tools/list. The call's arguments are its parameters. */
  tools<T extends { tools: Definition[] }>(page: T, call?: Call): Promise<T>;

  /** Looks at a call before its tool runs. */
  intercept(tool: string, call?: Call): Promise<Interception>;

  /** Answers tokpare_more. A mistake in the request is explained in the answer, for the model. */
  more(request: MoreRequest, call?: Call): Promise<string>;

  /** Returns a text's tokens. */
  count(text: string): Promise<number>;

  /** Writes a value as "toon", which is the default, "dense", or any other format of "tokpare convert". */
  encode(value: unknown, format?: string): Promise<string>;

  /** Reads a text, or rejects with a DecodeError. An integer that a number might round is a BigInt. */
  decode(text: string, format?: "toon" | "dense"): Promise<unknown>;

  /**
   * Reads a model's reply and mends the faults that have one reading, or rejects with a Refusal.
   * The schema is a JSON Schema. recount accepts fewer items than a header declares.
   */
  repair(reply: string, options?: { schema?: object; recount?: boolean }): Promise<Repaired>;

  /** Writes the last records, and ends the process. A later call starts another. */
  close(): Promise<void>;
}

export class TokpareError extends Error {}

/** A policy is wrong. The message has each fault, with its line and column. */
export class PolicyError extends TokpareError {}

/** A text is not valid in its notation. */
export class DecodeError extends TokpareError {
  line: number;
  column: number;
  path?: string;
}

/** A reply cannot be mended. The message is fit to send back to the model. */
export class Refusal extends DecodeError {
  reason: string;
}
