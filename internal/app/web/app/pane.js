// One encoding of the document, with each token tinted.

import { find, int, make } from "./dom.js";
import { Tokens } from "./tokens.js";

/** @import {Measurement} from "./api.js" */

export class Pane {
  #root;
  #select;
  #tokens;
  #usual;
  #onShow;
  /** The format that the user has picked, if any. */
  #picked = "";
  /** @type {Measurement | undefined} */
  #measurement;

  /**
   * @param {Element} root
   * @param {(format: string) => Promise<Blob>} whole
   * @param {(m: Measurement) => string} usual the format to show until one is picked
   * @param {(format: string) => void} [onShow]
   */
  constructor(root, whole, usual, onShow) {
    this.#root = root;
    this.#usual = usual;
    this.#onShow = onShow;
    this.#select = find("select", HTMLSelectElement, root);
    this.#tokens = new Tokens(root, () => [whole(this.#select.value), `encoding.${this.#select.value.split("-")[0]}`]);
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
    this.#tokens.show(cost.preview, cost.tokens, cost.caveat ? [`${id} ${cost.caveat}.`] : []);
    this.#onShow?.(id);
  }
}
