// One tokpare process, and the frames that cross its pipes. internal/relay/sidecar describes them.
import { spawn, spawnSync } from "node:child_process";
import { binaryPath } from "./binary.cjs";
import { TokpareError } from "./errors.js";

/**
 * @typedef {Record<string, any>} Head
 * @typedef {{head: Head, arguments?: string, body?: string | Uint8Array, held?: Uint8Array}} Request
 * @typedef {{id: number, head: Head, arguments: Buffer, body: Buffer, held: Buffer}} Reply
 */

export const PROTOCOL = 1;
const PREFIX_BYTES = 20;
const MAX_FRAME_BYTES = 1 << 30;
const PATIENCE_MS = 30_000; // with a process that is starting, or writing its last records

/**
 * @param {number} id
 * @param {Request} request
 */
export function pack(id, { head, arguments: args = "", body = "", held = new Uint8Array() }) {
  const parts = [JSON.stringify(head), args, body, held];
  const size = parts.reduce((sum, part) => sum + Buffer.byteLength(part), 0);
  if (size > MAX_FRAME_BYTES) throw new TokpareError("it is over the limit of 1 GiB");
  const packed = Buffer.allocUnsafe(PREFIX_BYTES + size);
  packed.writeUInt32LE(id);
  let at = PREFIX_BYTES;
  parts.forEach((part, i) => {
    const length = typeof part === "string" ? packed.write(part, at) : (packed.set(part, at), part.length);
    packed.writeUInt32LE(length, 4 + 4 * i);
    at += length;
  });
  return packed;
}

/** Cuts a stream into replies. */
class Unpacker {
  /** @type {Buffer[]} */
  #chunks = [];
  #buffered = 0;
  #wanted = PREFIX_BYTES;

  /**
   * @param {Buffer} chunk
   * @returns {Generator<Reply>}
   */
  *add(chunk) {
    this.#chunks.push(chunk);
    this.#buffered += chunk.length;
    while (this.#buffered >= this.#wanted) {
      const data = this.#chunks.length === 1 ? this.#chunks[0] : Buffer.concat(this.#chunks);
      let end = PREFIX_BYTES;
      const [head, args, body, held] = [4, 8, 12, 16].map((at) => data.subarray(end, (end += data.readUInt32LE(at))));
      const isWhole = end <= data.length;
      const rest = isWhole ? data.subarray(end) : data;
      this.#chunks = rest.length > 0 ? [rest] : [];
      this.#buffered = rest.length;
      this.#wanted = isWhole ? PREFIX_BYTES : end;
      if (isWhole) yield { id: data.readUInt32LE(), head: JSON.parse(head.toString()), arguments: args, body, held };
    }
  }
}

/**
 * Has a process of its own look at some settings, for a constructor cannot wait in any other way.
 * @param {Request} opening
 * @returns {Head | undefined} its verdict, if it gave one
 */
export function checkSettings(opening) {
  try {
    const input = pack(0, opening);
    const { stdout } = spawnSync(binaryPath(), ["sidecar"], { input, timeout: PATIENCE_MS, windowsHide: true });
    return new Unpacker().add(stdout).next().value?.head;
  } catch {
    return undefined; // the first call meets the same failure, and warns of it
  }
}

/** A child never keeps the event loop alive. The timer of a request that waits for it does. */
export class Child {
  #process;
  #exited;

  /**
   * @param {(reply: Reply) => void} onReply
   * @param {(error?: Error) => void} onExit is given the error if it never started
   */
  constructor(onReply, onExit) {
    const child = spawn(binaryPath(), ["sidecar"], { stdio: ["pipe", "pipe", "inherit"], windowsHide: true });
    this.#process = child;
    this.#exited = new Promise((resolve) => child.on("error", resolve).on("close", () => resolve(undefined))).then(onExit);
    const unpacker = new Unpacker();
    child.stdin.on("error", () => {}); // the process is gone, which "close" reports
    child.stdout.on("data", (chunk) => {
      try {
        for (const reply of unpacker.add(chunk)) onReply(reply);
      } catch {
        this.kill(); // whatever it is, it does not speak the protocol
      }
    });
    for (const handle of /** @type {any[]} */ ([child, child.stdin, child.stdout])) handle.unref();
  }

  get pid() {
    return this.#process.pid;
  }

  /** @param {Buffer} packed */
  send(packed) {
    if (this.#process.stdin.writable) this.#process.stdin.write(packed);
  }

  /** Has it answer what it was sent, and exit. */
  async finish() {
    const timer = setTimeout(() => this.kill(), PATIENCE_MS);
    this.#process.stdin.end();
    await this.#exited;
    clearTimeout(timer);
  }

  kill() {
    this.#process.kill("SIGKILL");
  }
}
