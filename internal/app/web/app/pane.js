// One encoding of the document, with each token tinted.

import { find, int, make } from "./dom.js";

/** @import {FormatCost, Measurement, Preview} from "./api.js" */

export class Pane {
  #root;
  #select;
  #usual;
  #onShow;
  /** The format that the user has picked, if any. */
  #picked = "";
  /** @type {Measurement | undefined} */
  #measurement;

  /**
   * @param {Element} root
   * @param {(m: Measurement) => string} usual the format to show until one is picked
   * @param {(format: string) => void} [onShow]
   */
  constructor(root, usual, onShow) {
    this.#root = root;
    this.#usual = usual;
    this.#onShow = onShow;
    this.#select = find("select", HTMLSelectElement, root);
    this.#select.addEventListener("change", () => this.pick(this.#select.value));
  }

  /** @param {string} format */
  pick(format) {
    this.#picked = format;
    if (this.#measurement) this.show(this.#measurement);
  }

  /** @param {Measurement} m */
  show(m) {
    this.#measurement = m;
    const ids = m.formats.filter((f) => !f.skipped).map((f) => f.id);
    const id = ids.includes(this.#picked) ? this.#picked : this.#usual(m);
    const cost = m.formats.find((f) => f.id === id) ?? m.formats[0];
    this.#select.replaceChildren(...ids.sort().map((each) => new Option(each, each, false, each === id)));
    find(".figures", HTMLElement, this.#root).replaceChildren(`${int(cost.tokens)} tokens `, make("b", cost.change.tone, cost.change.text));
    find("pre", HTMLElement, this.#root).replaceChildren(...tokenSpans(cost.preview));
    find("footer", HTMLElement, this.#root).textContent = remarks(cost);
    this.#onShow?.(id);
  }
}

/** @param {Preview} preview */
function tokenSpans({ pieces = [], joined = {} }) {
  return pieces.map((text, i) => {
    const span = make("span", text.startsWith("\n") ? "break" : "", text);
    if (joined[i]) span.dataset.tokens = String(joined[i]);
    return span;
  });
}

/** @param {FormatCost} cost */
function remarks({ id, tokens, caveat, preview }) {
  const sentences = ["Each tint is one token."];
  if (preview.joined) sentences.push("A raised figure counts tokens that share a character.");
  if (preview.tokens < tokens) sentences.push(`The preview is cut after ${int(preview.tokens)} of ${int(tokens)} tokens.`);
  if (caveat) sentences.push(`${id} ${caveat}.`);
  return sentences.join(" ");
}
