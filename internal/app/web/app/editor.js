// The document: typed, pasted, dropped or opened, and what is wrong with it.

import { find, int, make, setText } from "./dom.js";
import { acceptFiles } from "./files.js";

/** @import {Excerpt, Problem} from "./api.js" */

/**
 * @typedef {object} Listener
 * @property {(change: "edited" | "started" | "replaced") => void} change "started" is the first key in an empty box
 * @property {(why: string) => void} refuse a file was not taken, and the document stays
 * @property {() => void} copy all of a document that is shown in part
 */

export class Editor {
  #box = find("#editor", HTMLTextAreaElement);
  #jump = find("#jump", HTMLButtonElement);
  /**
   * A file, or a paste too large for the box, is measured from its own bytes
   * until it is edited.
   * @type {Blob | undefined}
   */
  #held;
  /**
   * What comes before and after the box, while that holds an excerpt.
   * @type {[Blob, Blob] | undefined}
   */
  #around;
  /**
   * The server's latest, until the next key.
   * @type {Excerpt | undefined}
   */
  #excerpt;
  #on;

  /** The file's name, whose extension may name its format. */
  name = "";
  edited = false;
  /** An example as it came, which a paste replaces. */
  isExample = false;
  /** The box waits for the text of what is held. */
  isLoading = false;

  /** @param {Listener} on */
  constructor(on) {
    this.#on = on;
    this.#watchEdits();
    document.addEventListener("paste", (event) => event.target instanceof HTMLInputElement || this.#paste(event));
    for (const type of ["copy", "cut"]) {
      this.#box.addEventListener(type, (event) => {
        if (!this.#around || !this.#isAllSelected) return;
        event.preventDefault();
        on.copy();
      });
    }
    this.#jump.addEventListener("click", () => this.#jumpToFault());
    find("#clear", HTMLButtonElement).addEventListener("click", () => {
      this.load("");
      on.change("replaced");
      this.#box.focus();
    });
    acceptFiles((files) => this.#open(files));
  }

  get isEmpty() {
    return !this.#held && !this.#around && this.#box.value.trim() === "";
  }

  /** The document: a string if the box has all of it as it is. */
  get content() {
    return this.#held ?? (this.#around ? this.#splice(this.#box.value) : this.#box.value);
  }

  get blob() {
    return new Blob([this.content]);
  }

  /** Why the server would refuse the document, if it would. */
  get refusal() {
    return this.blob.size > Number(this.#box.dataset.maxBytes) ? this.#box.dataset.tooLarge : undefined;
  }

  get #isAllSelected() {
    const { selectionStart, selectionEnd, value } = this.#box;
    return selectionEnd - selectionStart === value.length && !(this.#around && value === "");
  }

  /** @param {string} middle */
  #splice(middle) {
    return new Blob([this.#around?.[0] ?? "", middle, this.#around?.[1] ?? ""]);
  }

  /** @param {Blob | string} content */
  load(content, { name = "", edited = false, isExample = false } = {}) {
    Object.assign(this, { name, edited, isExample });
    this.#held = typeof content === "string" ? undefined : content;
    this.#box.value = typeof content === "string" ? content : "";
    this.#box.readOnly = this.isLoading = this.#held !== undefined;
    this.#excerpt = undefined;
    this.#surround(undefined);
    this.notify("");
  }

  /** @param {string} text stays until another document is loaded */
  notify(text) {
    setText("#notice", text);
  }

  /** @param {[Blob, Blob] | undefined} around */
  #surround(around) {
    this.#around = around;
    find("#excerpt-note", HTMLElement).hidden = !around;
  }

  #watchEdits() {
    const box = this.#box;
    /** @type {"edited" | "started" | "replaced"} */
    let change = "edited";
    /** What was replaced, since the browser's undo knows only of the box. */
    let former = { value: "", around: this.#around };
    box.addEventListener("beforeinput", ({ inputType }) => {
      change = "edited";
      if (!this.#isAllSelected || inputType === "historyUndo") return;
      change = box.value === "" && inputType === "insertText" ? "started" : "replaced";
      if (this.#around) former = { value: box.value, around: this.#around };
    });
    box.addEventListener("input", () => {
      this.#held = this.#excerpt = undefined;
      this.isExample = false;
      this.edited = change === "edited";
      if (!this.edited) {
        this.name = "";
        this.#surround(undefined);
        this.notify("");
      } else if (!this.#around && former.around && box.value === former.value) {
        this.#surround(former.around);
      }
      this.#on.change(change);
    });
  }

  /**
   * @param {Excerpt | undefined} excerpt
   * @param {Problem | undefined} problem
   */
  show(excerpt, problem) {
    this.#excerpt = excerpt;
    if (excerpt && this.isLoading) this.#putInBox(excerpt);
    this.#box.ariaInvalid = String(problem !== undefined);
    find("#problem", HTMLElement).hidden = !problem;
    if (!problem) return;

    setText("#problem-message", problem.message);
    setText("#jump", `Line ${int(problem.line)}, column ${int(problem.column)}`);
    const line = find("#problem-line", HTMLElement);
    line.hidden = this.#jump.hidden = problem.line === 0;
    line.replaceChildren(...markedLine(asInBox(excerpt?.before ?? ""), asInBox(excerpt?.after ?? "")));
  }

  /** @param {Excerpt} excerpt */
  #putInBox({ before, after, whole, start, end, editable, text }) {
    this.#box.value = asInBox(before) + asInBox(after);
    this.#box.setSelectionRange(0, 0);
    this.#box.readOnly = !whole && !editable;
    this.isLoading = false;
    this.#surround(whole || !text ? undefined : [text.slice(0, start), text.slice(end)]);
  }

  #jumpToFault() {
    const box = this.#box;
    if (!this.#excerpt) return box.focus();
    // The excerpt moves only when asked to, and never under the user's hands.
    if (this.#around || !this.#excerpt.whole) this.#putInBox(this.#excerpt);
    const fault = asInBox(this.#excerpt.before).length;
    // Browsers do not agree on scrolling to a selection, so measure the text above it.
    const probe = /** @type {HTMLTextAreaElement} */ (box.cloneNode());
    probe.value = box.value.slice(0, fault);
    Object.assign(probe.style, { position: "fixed", width: `${box.clientWidth}px`, height: "0", minHeight: "0", overflow: "hidden" });
    box.after(probe);
    const above = probe.scrollHeight;
    probe.remove();

    box.focus();
    const character = /^./u.exec(box.value.slice(fault, fault + 2))?.[0] ?? "";
    box.setSelectionRange(fault, fault + character.length);
    box.scrollTop = above - box.clientHeight / 2;
  }

  /** @param {ClipboardEvent} event */
  #paste(event) {
    const box = this.#box;
    const text = event.clipboardData?.getData("text/plain") ?? "";
    const files = [...(event.clipboardData?.files ?? [])];
    const inBox = event.target === box;
    if (!text) return files.length > 0 && this.#open(files);
    if (!inBox && !this.isExample && !this.isEmpty) return; // a stray paste must not cost the user's text
    if (this.isExample && box.selectionStart === box.selectionEnd) box.select();
    if (inBox && !box.readOnly && text.length <= Number(box.dataset.editableBytes)) return;

    event.preventDefault();
    const replaces = !inBox || box.readOnly || this.#isAllSelected;
    const content = replaces ? new Blob([text]) : this.#splice(box.value.slice(0, box.selectionStart) + text + box.value.slice(box.selectionEnd));
    if (content.size > Number(box.dataset.maxBytes)) return this.#on.refuse(`The text was not taken. ${box.dataset.tooLarge}`);
    this.load(content, replaces ? {} : { name: this.name, edited: true });
    this.#on.change(replaces ? "replaced" : "edited");
  }

  /**
   * Copies a file, since a browser refuses to read one again after it has
   * changed on disk. What is refused leaves the present document as it is.
   * @param {File[]} files
   */
  async #open([file, ...others]) {
    const refuse = (/** @type {string} */ why) => this.#on.refuse(`${file.name} was not taken. ${why}`);
    if (file.size > Number(this.#box.dataset.maxBytes)) {
      refuse(this.#box.dataset.tooLarge ?? "");
    } else {
      const bytes = await file.arrayBuffer().catch(() => refuse("It cannot be read; is it a folder?"));
      if (bytes) {
        this.load(new Blob([bytes]), { name: file.name });
        this.#on.change("replaced");
      }
    }
    if (others.length === 0) return;
    const ignored = others.length === 1 ? `${others[0].name} was` : `${int(others.length)} others were`;
    this.notify(`One file at a time: ${ignored} ignored. tokpare compare takes several.`);
  }
}

/**
 * A text box holds every line end as one character.
 * @param {string} text
 */
function asInBox(text) {
  return text.replace(/\r\n?/g, "\n");
}

/**
 * Returns the part of a line around a fault, with the faulty character marked.
 * @param {string} before
 * @param {string} after
 */
function markedLine(before, after) {
  const reach = 22;
  const left = [...before.slice(before.lastIndexOf("\n") + 1).slice(-4 * reach).trimStart()];
  const [faulty = " ", ...right] = after.slice(0, 4 * reach).split("\n", 1)[0];
  return [
    (left.length > reach ? "…" : "") + left.slice(-reach).join(""),
    make("mark", "", faulty),
    right.slice(0, reach).join("") + (right.length > reach ? "…" : ""),
  ];
}
