// types/index.d.ts documents what is public here.
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { inspect } from "node:util";
import { Channel } from "./channel.js";
import { PROTOCOL, checkSettings } from "./child.js";
import { PolicyError, errorOf, messageOf } from "./errors.js";
import { parse, parseLike, stringify } from "./json.js";

/**
 * @import * as api from "../types/index.js"
 * @import { Request } from "./child.js"
 */

const MAX_WARNINGS = 1000;

/** @type {WeakMap<object, Channel>} */
const channels = new WeakMap();

/** @type {FinalizationRegistry<Channel>} */
const forgotten = new FinalizationRegistry((channel) => channel.close());

/** @implements {api.Shaper} */
export class Shaper {
  #channel;
  #onWarning;
  #warned = new Set();

  /** @param {api.Options} options */
  constructor(options = {}) {
    if (typeof options !== "object" || options instanceof URL) throw new TypeError("write new Shaper({ policy })");
    const { policy, tokenizer, db, timeout = 30_000, onWarning, server, recall, sharedHandles, capture, labels, ...rest } = options;
    const [unknown] = Object.keys(rest);
    if (unknown) throw new TypeError(`there is no option ${unknown}`);
    const { name: policyName, text: body } = readPolicy(policy);
    const head = {
      protocol: PROTOCOL,
      ...{ policyName, server, recall, sharedHandles, capture, labels },
      // A later process may start in another directory.
      tokenizer: tokenizer && existsSync(tokenizer) ? resolve(tokenizer) : tokenizer,
      db: locateStore(db),
    };
    const verdict = Object.keys(options).length > 0 ? checkSettings({ head, body }) : undefined;
    if (verdict?.error) throw errorOf(verdict);
    this.#channel = new Channel({ head, body }, timeout);
    this.#onWarning = onWarning ?? ((message) => process.emitWarning(message, "TokpareWarning"));
    channels.set(this, this.#channel);
    forgotten.register(this, this.#channel);
  }

  get pid() {
    return this.#channel.pid;
  }

  close() {
    return this.#channel.close();
  }

  /** @type {api.Shaper["text"]} */
  async text(tool, value, call = {}) {
    /** @type {string | Uint8Array | undefined} */
    let body;
    try {
      body = typeof value === "string" || value instanceof Uint8Array ? value : stringify(value);
      const reply = await this.#ask(describe("text", tool, call, body));
      if (!reply.head.same) return reply.body.toString();
    } catch (error) {
      this.#warnOf(error);
    }
    if (body instanceof Uint8Array) return Buffer.from(body).toString();
    return body ?? inspect(value, { depth: null, maxArrayLength: null, maxStringLength: null });
  }

  /** @type {api.Shaper["result"]} */
  result(tool, result, call = {}) {
    return this.#shapeJSON(result, () => describe("result", tool, call, stringify(result)));
  }

  /**
   * @param {any} list
   * @param {api.Call} call
   */
  tools(list, call = {}) {
    return this.#shapeJSON(list, () => {
      /** @type {api.Definition[]} */
      const definitions = list.tools ?? list;
      this.#channel.remember(call.owner ?? "", definitions.map((d) => [d.name, stringify(d)]));
      return describe("tools", "", call, stringify(list));
    });
  }

  /** @type {api.Shaper["intercept"]} */
  async intercept(tool, call = {}) {
    try {
      const { head, body, arguments: forwarded } = await this.#ask(describe("intercept", tool, call));
      if (head.answered) return { answer: body.toString(), isError: head.isError ?? false };
      if (forwarded.length > 0) return { arguments: parseLike(forwarded.toString(), call.arguments) };
    } catch (error) {
      this.#warnOf(error);
    }
    return {};
  }

  /** @type {api.Shaper["more"]} */
  async more(request, call = {}) {
    return ownAnswer(await this.intercept("tokpare_more", { ...call, arguments: request }));
  }

  /** @type {api.Shaper["count"]} */
  async count(text) {
    return (await this.#ask({ head: { op: "count" }, body: text })).head.detail;
  }

  /** @type {api.Shaper["encode"]} */
  async encode(value, format = "toon") {
    return (await this.#ask({ head: { op: "encode", format }, body: stringify(value) })).body.toString();
  }

  /** @type {api.Shaper["decode"]} */
  async decode(text, format = "toon") {
    return parse((await this.#ask({ head: { op: "decode", format }, body: text })).body.toString());
  }

  /** @type {api.Shaper["repair"]} */
  async repair(reply, { schema, recount } = {}) {
    const { head, body } = await this.#ask({ head: { op: "repair", recount }, arguments: schema && stringify(schema), body: reply });
    return { value: parse(body.toString()), ...head.detail };
  }

  /**
   * @template T
   * @param {T} original
   * @param {() => Request} request
   * @returns {Promise<T>}
   */
  async #shapeJSON(original, request) {
    try {
      const reply = await this.#ask(request());
      if (!reply.head.same) return parseLike(reply.body.toString(), original);
    } catch (error) {
      this.#warnOf(error);
    }
    return original;
  }

  /** @param {Request} request */
  async #ask(request) {
    const reply = await this.#channel.ask(request);
    if (reply.head.error) throw errorOf(reply.head);
    for (const warning of reply.head.warnings ?? []) this.#warn(warning);
    return reply;
  }

  /** @param {unknown} error */
  #warnOf(error) {
    this.#warn(`results go on unshaped where this happens: ${messageOf(error)}`);
  }

  /** @param {string} message */
  #warn(message) {
    if (this.#warned.size >= MAX_WARNINGS || this.#warned.has(message)) return;
    this.#warned.add(message);
    this.#onWarning(message);
  }
}

/** @type {Shaper | undefined} */
let automatic;

/** Returns what an adapter uses when it is given no shaper. One may be called for every request. */
export function automaticShaper() {
  return (automatic ??= new Shaper());
}

/**
 * @param {api.Shaper} shaper
 * @param {string} owner
 */
export function knowsToolsOf(shaper, owner) {
  return channels.get(shaper)?.knowsToolsOf(owner) ?? false;
}

/**
 * Returns what to tell a model that called one of tokpare's own tools.
 * @param {api.Interception} interception
 */
export function ownAnswer({ answer }) {
  return answer ?? "this tool has no answer now; call the original tool again";
}

/**
 * @param {string} op
 * @param {string} tool
 * @param {api.Call} call
 * @param {Request["body"]} [body]
 * @returns {Request}
 */
function describe(op, tool, { arguments: args = {}, description, id, owner, session, client, seconds }, body) {
  const head = { op, tool, description, id, owner, session, client, seconds };
  return { head, arguments: typeof args === "string" ? args : stringify(args), body };
}

/**
 * It is read once, since a policy that changed in mid-conversation would break the prompt cache.
 * @param {api.Options["policy"]} policy
 */
function readPolicy(policy) {
  if (policy == null) return {};
  if (typeof policy !== "string" && !(policy instanceof URL)) return { name: "policy", text: stringify(policy) };
  try {
    return { name: policy instanceof URL ? fileURLToPath(policy) : policy, text: readFileSync(policy) };
  } catch (cause) {
    throw new PolicyError(messageOf(cause), { cause });
  }
}

/** @param {api.Options["db"]} db */
function locateStore(db) {
  if (!db) return undefined;
  if (db === true) return "";
  return db.includes("://") ? db : resolve(db);
}
