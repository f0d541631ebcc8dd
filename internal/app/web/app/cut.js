// What to leave out: fields, by their tick boxes, and records, by a cap.

import { find, int, make, setShare, setText } from "./dom.js";

/** @import {Field, Measurement} from "./api.js" */

export class Cut {
  #list = find("#fields", HTMLUListElement);
  #cap = find("#limit", HTMLInputElement);
  #slider = find("#limit-slider", HTMLInputElement);
  #keepAll = find("#keep-all", HTMLButtonElement);
  /** @type {Set<string>} */
  #omitted = new Set();
  /** @type {Set<string>} */
  #opened = new Set();
  /** @type {Field[]} */
  #fields = [];
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    this.#cap.addEventListener("input", () => {
      this.#slider.value = this.#cap.value || this.#slider.max;
      onChange();
    });
    this.#slider.addEventListener("input", () => {
      this.#cap.value = this.#slider.value === this.#slider.max ? "" : this.#slider.value;
      onChange();
    });
    this.#keepAll.addEventListener("click", () => {
      this.reset();
      onChange();
    });
  }

  get omit() {
    return [...this.#omitted];
  }

  /** The records to keep, or 0 for all. */
  get limit() {
    return Math.min(Math.max(Math.floor(Number(this.#cap.value)), 0), 2 ** 31 - 1);
  }

  /** @param {string[]} omit */
  reset(omit = [], limit = 0) {
    this.#omitted = new Set(omit);
    this.#cap.value = String(limit || "");
    this.#draw();
  }

  /** @param {Measurement} m */
  show(m) {
    const fields = m.fields ?? [];
    // Unticking changes no figure here, and the keyboard should stay where it is.
    if (JSON.stringify(fields) !== JSON.stringify(this.#fields)) {
      this.#fields = fields;
      this.#draw();
    }
    this.#keepAll.disabled = this.#omitted.size === 0 && this.limit === 0;
    this.#slider.max = String(m.records);
    this.#slider.value = String(m.records_kept);
    this.#slider.disabled = m.records < 2;
    setText("#kept", `${int(m.after)} tokens`);
    setText("#records", `of ${int(m.records)}`);
  }

  #draw() {
    this.#list.style.setProperty("--figure-width", `${int(this.#fields[0]?.tokens ?? 0).length}ch`);
    this.#list.replaceChildren(...this.#fields.map((field) => this.#item(field, "")));
  }

  /**
   * @param {Field} field
   * @param {string} prefix of its path
   * @returns {HTMLLIElement}
   */
  #item(field, prefix) {
    const box = make("input", "");
    box.type = "checkbox";
    box.value = field.path;
    box.ariaLabel = `${field.path}, ${int(field.tokens)} tokens`;
    box.checked = !this.#omitted.has(field.path);
    box.disabled = field.path === ""; // no path can name an empty key

    const bar = make("i", "");
    setShare(bar, field.tokens / Math.max(1, this.#fields[0].tokens));
    const name = make("bdi", "name", field.path.slice(prefix.length) || '""');
    const label = make("label", "", box, name, make("span", "track", bar), make("span", "tokens", int(field.tokens)));
    label.title = `${field.path}: ${Math.round(100 * field.share)}% of the compact JSON`;

    const parts = make("ul", "", ...(field.parts ?? []).map((part) => this.#item(part, `${field.path}.`)));
    parts.inert = !box.checked;
    box.addEventListener("change", () => {
      parts.inert = !box.checked;
      this.#omitted[box.checked ? "delete" : "add"](field.path);
      this.#onChange();
    });
    const opener = field.parts ? this.#opener(field.path, parts) : make("span", "opener");
    return make("li", "", make("div", "row", opener, label), parts);
  }

  /**
   * @param {string} path
   * @param {HTMLElement} parts
   */
  #opener(path, parts) {
    const button = make("button", "opener");
    button.ariaLabel = `Fields in ${path}`;
    const update = () => {
      parts.hidden = !this.#opened.has(path);
      button.ariaExpanded = String(!parts.hidden);
    };
    button.addEventListener("click", () => {
      this.#opened[parts.hidden ? "add" : "delete"](path);
      update();
    });
    update();
    return button;
  }
}
