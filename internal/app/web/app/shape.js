// Any text as tokpare shape prints it, under a cap or a query.

import { find, int, make, setText } from "./dom.js";
import { Tokens } from "./tokens.js";

/** @import {Shaped} from "./api.js" */

export class Shape {
  #root = find("#shape", HTMLElement);
  #cap = find("#max-tokens", HTMLInputElement);
  #jq = find("#jq", HTMLInputElement);
  #tokens;

  /**
   * @param {() => void} onChange
   * @param {() => Promise<Blob>} whole
   */
  constructor(onChange, whole) {
    this.#tokens = new Tokens(this.#root, () => [whole(), "shaped.txt"]);
    for (const control of [this.#cap, this.#jq]) control.addEventListener("input", onChange);
  }

  /** The most tokens to print, or 0 for all. */
  get maxTokens() {
    return Math.min(Math.max(Math.floor(Number(this.#cap.value)), 0), 2 ** 31 - 1);
  }

  get jq() {
    return this.#jq.value.trim();
  }

  reset(maxTokens = 0, jq = "") {
    this.#cap.value = String(maxTokens || "");
    this.#jq.value = jq;
  }

  /** @param {Shaped} shaped */
  show({ before, after, change, price_before, price_after, preview, warnings = [], failure, command }) {
    const prices = price_before && ` · ${price_before} → ${price_after} `;
    const figures = failure ? [] : [`${int(before)} → ${int(after)} tokens `, make("b", change.tone, before === after ? "" : change.text), prices];
    find(".figures", HTMLElement, this.#root).replaceChildren(...figures);
    for (const button of this.#root.querySelectorAll("button")) button.disabled = failure !== "";
    find("#shape-failure", HTMLElement).hidden = !failure;
    setText("#shape-failure", failure);
    setText("#shape-command", command);
    this.#tokens.show(preview, after, warnings.map((warning) => `Warning: ${warning}.`));
  }
}
