// Which document is open: an example, or a draft. Each is an entry in the tab's history.

import { example } from "./api.js";
import { find } from "./dom.js";
import { Drafts } from "./drafts.js";

/** @import {Draft, Settings} from "./drafts.js" */
/** @typedef {{example?: string, draft?: string}} Place */

/** An edited example has a draft of its own, so that it replaces nothing of the user's. */
const slots = { own: "own", example: "example" };
const opening = "orders.json";

export class Shelf {
  #buttons = [...find("#examples", HTMLElement).querySelectorAll("button")];
  #drafts;
  /** @type {Place} */
  #place = {};
  #moves = 0;
  #on;

  /** @param {{open: (document: Partial<Draft>, isExample: boolean) => void, fail: (why: string) => void, full: () => void}} on */
  constructor(on) {
    this.#on = on;
    this.#drafts = new Drafts(on.full);
    for (const button of this.#buttons) {
      button.addEventListener("click", () => {
        const place = placeOf(button);
        if (button.ariaPressed !== "true") history.pushState(place, "");
        void this.#go(place);
      });
    }
    addEventListener("popstate", () => this.resume());
  }

  /** Opens what the history's entry had open, or else the user's text, or else an example. */
  resume() {
    /** @type {Place[]} */
    const places = [history.state ?? {}, { draft: slots.own }, { draft: slots.example }];
    return this.#go(places.find(({ example, draft }) => example || (draft && this.#drafts.has(draft))) ?? { example: opening });
  }

  /**
   * Keeps what the user has just written.
   * @param {Blob | string | undefined} content undefined if the box is empty
   * @param {boolean} isNew and no edit of what was open
   */
  keep(content, isNew) {
    this.#moves++;
    if (content === undefined) {
      if (this.#place.draft) this.#drafts.delete(this.#place.draft);
      return this.#settle({});
    }
    const draft = isNew ? slots.own : (this.#place.draft ?? (this.#place.example ? slots.example : slots.own));
    void this.#drafts.setContent(draft, content);
    this.#settle({ draft });
  }

  /** @param {Settings} settings */
  keepSettings(settings) {
    if (this.#place.draft) this.#drafts.setSettings(this.#place.draft, settings);
  }

  /** @param {Place} place */
  async #go(place) {
    const move = ++this.#moves;
    try {
      const found = place.draft ? await this.#drafts.get(place.draft) : { name: place.example, content: await example(place.example ?? opening) };
      if (move !== this.#moves) return; // the user has moved on
      this.#settle(place);
      this.#on.open(found, !place.draft);
    } catch (error) {
      this.#on.fail(/** @type {Error} */ (error).message);
    }
  }

  /** @param {Place} place */
  #settle(place) {
    if (JSON.stringify(place) !== JSON.stringify(history.state)) history.replaceState(place, "");
    this.#place = place;
    for (const button of this.#buttons) {
      const { example, draft } = placeOf(button);
      button.ariaPressed = String(example === place.example && draft === place.draft);
      button.hidden = draft !== undefined && !this.#drafts.has(draft);
    }
  }
}

/**
 * @param {HTMLButtonElement} button
 * @returns {Place}
 */
function placeOf({ value, dataset }) {
  return dataset.draft ? { draft: dataset.draft } : { example: value };
}
