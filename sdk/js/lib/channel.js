// Requests to a child that may die or hang.
import { Child, pack } from "./child.js";
import { TokpareError, errorOf, messageOf } from "./errors.js";

/**
 * @import { Reply, Request } from "./child.js"
 * @typedef {{request: Request, deaths: number, signsOfLife: number, timer: NodeJS.Timeout,
 *   resolve: (reply: Reply) => void, reject: (error: Error) => void}} Waiter
 */

const TRIES = 3; // of a request that may be what kills the child, and of starting one
const PAUSE_MS = 5000; // after a child could not be started
const HELD_BYTES = 64 << 20;
const OWNERS = 256; // whose lists of tools are remembered
const OPENING = 0; // the ID of a child's first frame

/** Starts a child when one is needed, and keeps all that a new one must be told. */
export class Channel {
  #opening;
  #timeout;
  /** @type {Map<string, Map<string, string>>} by owner, then by name */
  #definitions = new Map();
  /** @type {Map<string, Buffer>} from the least recently used */
  #held = new Map();
  #heldBytes = 0;
  /** @type {Child | undefined} */
  #child;
  /** @type {Map<number, Waiter>} */
  #pending = new Map();
  #lastId = 0;
  #falseStarts = 0;
  #signsOfLife = 0; // counts starts and replies
  /** @type {{until: number, failure: Error} | undefined} */
  #pause;

  /**
   * @param {Request} opening
   * @param {number} timeout in milliseconds
   */
  constructor(opening, timeout) {
    this.#opening = opening;
    this.#timeout = Math.min(timeout, 2 ** 31 - 1); // beyond which a timer fires at once
  }

  get pid() {
    return this.#child?.pid;
  }

  /**
   * @param {string} owner
   * @param {[name: string, json: string][]} definitions
   */
  remember(owner, definitions) {
    const known = this.#definitions.get(owner) ?? [];
    this.#definitions.delete(owner);
    this.#definitions.set(owner, new Map([...known, ...definitions]));
    const [oldest] = this.#definitions.keys();
    if (this.#definitions.size > OWNERS) this.#definitions.delete(oldest);
  }

  /** @param {string} owner */
  knowsToolsOf(owner) {
    return this.#definitions.has(owner);
  }

  /**
   * @param {Request} request
   * @returns {Promise<Reply>}
   */
  ask(request) {
    return new Promise((resolve, reject) => {
      const id = (this.#lastId = (this.#lastId % 0xffffffff) + 1);
      const packed = pack(id, request);
      // A loop that was blocked may have replies to read before anything is overdue.
      const timer = setTimeout(() => setImmediate(() => this.#giveUp(id)), this.#timeout);
      const waiter = { request, deaths: 0, signsOfLife: 0, timer, resolve, reject };
      this.#pending.set(id, waiter);
      if (this.#child) this.#child.send(packed);
      else this.#start();
      waiter.signsOfLife = this.#signsOfLife;
    });
  }

  async close() {
    await this.#child?.finish();
  }

  /** @param {number} id */
  #take(id) {
    const waiter = this.#pending.get(id);
    this.#pending.delete(id);
    clearTimeout(waiter?.timer);
    return waiter;
  }

  /**
   * Drops a request that is overdue, and a child that has been silent for as long.
   * @param {number} id
   */
  #giveUp(id) {
    const waiter = this.#take(id);
    waiter?.reject(new TokpareError(`tokpare gave no answer in ${this.#timeout / 1000} s`));
    if (this.#child && waiter?.signsOfLife === this.#signsOfLife) {
      this.#child.kill();
      this.#restart();
    }
  }

  #start() {
    if (this.#pause && performance.now() < this.#pause.until) {
      for (const id of this.#pending.keys()) this.#take(id)?.reject(this.#pause.failure);
      return;
    }
    try {
      /** @type {Child} */
      const child = new Child(
        (reply) => this.#child === child && this.#onReply(child, reply),
        (error) => this.#child === child && this.#onExit(error),
      );
      this.#child = child;
    } catch (error) {
      this.#onExit(error);
      return;
    }
    this.#falseStarts++;
    this.#signsOfLife++;
    const lists = [...this.#definitions].map(([owner, tools]) => `${JSON.stringify(owner)}:[${[...tools.values()]}]`);
    this.#child.send(pack(OPENING, { ...this.#opening, arguments: `{${lists}}` }));
    for (const [id, { request }] of this.#pending) this.#child.send(pack(id, request));
  }

  /** @param {Error} [failure] which starting again at once would not mend */
  #restart(failure) {
    this.#child = undefined;
    if (this.#falseStarts >= TRIES) failure ??= new TokpareError("tokpare ends as soon as it starts");
    if (failure) {
      this.#falseStarts = 0;
      this.#pause = { until: performance.now() + PAUSE_MS, failure };
    }
    if (this.#pending.size > 0) this.#start();
  }

  /**
   * @param {Child} child
   * @param {Reply} reply
   */
  #onReply(child, reply) {
    this.#falseStarts = 0;
    this.#signsOfLife++;
    const { id, head } = reply;
    const waiter = this.#pending.get(id);
    if (id === OPENING && head.error) {
      this.#restart(errorOf(head));
    } else if (waiter && head.need) {
      const held = this.#held.get(head.need);
      if (held) this.#hold(head.need, held);
      waiter.request = { ...waiter.request, head: { ...waiter.request.head, handle: head.need }, held };
      child.send(pack(id, waiter.request));
    } else if (waiter) {
      if (reply.held.length > 0) this.#hold(head.handle, Buffer.from(reply.held)); // a copy lets go of the rest
      this.#take(id)?.resolve(reply);
    }
  }

  /** @param {unknown} error is set if it never started */
  #onExit(error) {
    // A request that kills every child is soon the oldest, so the others are not blamed.
    const [oldest] = this.#pending;
    if (oldest && !error && this.#falseStarts === 0 && ++oldest[1].deaths === TRIES) {
      this.#take(oldest[0])?.reject(new TokpareError("tokpare died on each try"));
    }
    this.#restart(error ? new TokpareError(`tokpare cannot be started: ${messageOf(error)}`) : undefined);
  }

  /**
   * @param {string} handle
   * @param {Buffer} entry
   */
  #hold(handle, entry) {
    this.#heldBytes += entry.length - (this.#held.get(handle)?.length ?? 0);
    this.#held.delete(handle);
    this.#held.set(handle, entry);
    for (const [oldest, { length }] of this.#held) {
      if (this.#heldBytes <= HELD_BYTES) break;
      this.#held.delete(oldest);
      this.#heldBytes -= length;
    }
  }
}
