// The user's own texts, kept in the tab's session storage: they outlast a reload, and
// go when the tab is closed.

/**
 * @typedef {{name: string, edited: boolean, from: string, omit: string[], limit: number, maxTokens: number, jq: string}} Settings
 * @typedef {Settings & {content: Blob | string}} Draft
 */

/**
 * @param {string} key
 * @returns {any} undefined if there is none
 */
export function recall(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? "");
  } catch {
    return undefined;
  }
}

/**
 * Reports whether there was room.
 * @param {string} key
 * @param {unknown} value undefined forgets the key
 */
export function remember(key, value) {
  try {
    sessionStorage.removeItem(key); // so that a reload never brings back an older text
    if (value !== undefined) sessionStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export class Drafts {
  /** @type {Map<string, Blob | string>} */
  #contents = new Map();
  /** Those that a reload would lose. @type {Set<string>} */
  #unstored = new Set();
  #onFull;

  /** @param {() => void} onFull */
  constructor(onFull) {
    this.#onFull = onFull;
    addEventListener("beforeunload", (event) => this.#unstored.size > 0 && event.preventDefault());
  }

  /** @param {string} slot */
  has(slot) {
    return this.#contents.has(slot) || recall(`${slot}.stored`) === true;
  }

  /**
   * @param {string} slot
   * @returns {Promise<Draft>}
   */
  async get(slot) {
    const stored = this.#contents.has(slot) ? undefined : recall(`${slot}.content`);
    return { ...recall(`${slot}.settings`), content: this.#contents.get(slot) ?? stored?.text ?? (await unpack(stored.packed)) };
  }

  /**
   * @param {string} slot
   * @param {Settings} settings
   */
  setSettings(slot, settings) {
    remember(`${slot}.settings`, settings);
  }

  /**
   * @param {string} slot
   * @param {Blob | string} content
   */
  async setContent(slot, content) {
    this.#contents.set(slot, content);
    this.#unstored.add(slot);
    const stored = typeof content === "string" ? { text: content } : { packed: await this.#packInTurn(slot, content) };
    if (this.#contents.get(slot) !== content) return;
    const fits = remember(`${slot}.content`, stored);
    remember(`${slot}.stored`, fits);
    if (fits) this.#unstored.delete(slot);
    else this.#onFull();
  }

  /** @param {string} slot */
  delete(slot) {
    this.#contents.delete(slot);
    this.#unstored.delete(slot);
    for (const part of ["content", "stored", "settings"]) remember(`${slot}.${part}`, undefined);
  }

  #packing = Promise.resolve("");

  /**
   * Packs one at a time, and none that a later key has replaced.
   * @param {string} slot
   * @param {Blob} content
   */
  #packInTurn(slot, content) {
    this.#packing = this.#packing.then(() => (this.#contents.get(slot) === content ? pack(content) : ""));
    return this.#packing;
  }
}

/**
 * The storage takes about five million characters, so a file goes in as gzip in Base64.
 * @param {Blob} content
 * @returns {Promise<string>}
 */
async function pack(content) {
  const packed = await new Response(content.stream().pipeThrough(new CompressionStream("gzip"))).blob();
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.addEventListener("load", () => resolve(String(reader.result).split(",")[1]));
    reader.readAsDataURL(packed);
  });
}

/** @param {string} packed */
function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).blob();
}
