// Every format's tokens, as bars.

import { arrange, find, int, make, setShare } from "./dom.js";

/** @import {FormatCost, Measurement} from "./api.js" */

export class Bars {
  #list = find("#bars", HTMLOListElement);
  /** @type {Map<string, Row>} */
  #rows = new Map();
  #onPick;

  /** @param {(format: string) => void} onPick */
  constructor(onPick) {
    this.#onPick = onPick;
  }

  /** @param {Measurement} m */
  show(m) {
    // The scale is that of the whole document, so that a cut is seen to shorten the bars.
    const longest = Math.max(1, ...m.formats.flatMap((f) => [f.tokens, f.whole]));
    const items = m.formats.map((cost) => {
      const row = this.#rows.get(cost.id) ?? new Row(cost.id, this.#onPick);
      this.#rows.set(cost.id, row);
      row.show(cost, longest, cost.id === m.best);
      return row.item;
    });
    arrange(this.#list, items);
  }

  /** @param {string} format */
  highlight(format) {
    for (const [id, row] of this.#rows) row.button.ariaPressed = String(id === format);
  }
}

class Row {
  #whole = make("i", "whole");
  #kept = make("i", "");
  #track = make("span", "track", this.#whole, this.#kept);
  #tokens = make("span", "tokens");
  #change = make("span", "change");
  #price = make("span", "price");
  #why = make("span", "why");
  button = make("button", "", this.#track, this.#tokens, this.#change, this.#price, this.#why);
  item = make("li", "", this.button);

  /**
   * @param {string} id
   * @param {(format: string) => void} onPick
   */
  constructor(id, onPick) {
    this.button.value = id;
    this.button.prepend(make("span", "name", id));
    this.button.addEventListener("click", () => onPick(id));
  }

  /**
   * @param {FormatCost} cost
   * @param {number} longest
   * @param {boolean} isBest
   */
  show(cost, longest, isBest) {
    const skipped = cost.skipped !== "";
    this.button.className = isBest ? "best" : cost.caveat || skipped ? "lossy" : "";
    this.button.disabled = skipped;
    this.button.title = cost.skipped || (cost.caveat && `${cost.id} ${cost.caveat}`);
    this.#track.hidden = this.#tokens.hidden = this.#change.hidden = skipped;
    this.#price.hidden = !cost.price;
    this.#price.textContent = cost.price;
    this.#why.hidden = !skipped;
    this.#why.textContent = skipped ? `skipped: ${cost.skipped}` : "";
    this.#tokens.textContent = int(cost.tokens);
    this.#change.textContent = cost.change.text;
    this.#change.className = `change ${cost.change.tone}`;
    setShare(this.#whole, cost.whole / longest);
    setShare(this.#kept, cost.tokens / longest);
  }
}
