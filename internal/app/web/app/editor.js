// The document: typed, pasted, dropped or opened, and what is wrong with it.

import { find, int, make, setText } from "./dom.js";

/** @import {Excerpt, Problem} from "./api.js" */

export class Editor {
  #box = find("#editor", HTMLTextAreaElement);
  #jump = find("#jump", HTMLButtonElement);
  /**
   * A file, or a paste too large for the box, is measured from its own bytes
   * until it is edited.
   * @type {Blob | undefined}
   */
  #held;
  #fault = 0; // the problem's offset in the box
  #onChange;

  /** The file's name, whose extension may name its format. */
  name = "";

  /** @param {(change: "edited" | "replaced") => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    const box = this.#box;
    let replacing = false;
    box.addEventListener("beforeinput", () => {
      replacing = box.selectionEnd - box.selectionStart === box.value.length;
    });
    box.addEventListener("input", () => {
      this.#held = undefined;
      if (replacing) this.name = "";
      onChange(replacing ? "replaced" : "edited");
    });
    box.addEventListener("paste", (event) => this.#paste(event));
    this.#jump.addEventListener("click", () => this.#jumpToFault());
    find("#clear", HTMLButtonElement).addEventListener("click", () => {
      this.load(undefined);
      box.focus();
    });
    this.#acceptFiles();
  }

  get isEmpty() {
    return !this.#held && this.#box.value.trim() === "";
  }

  get content() {
    return this.#held ?? new Blob([this.#box.value]);
  }

  /** Why the server would refuse the document, if it would. */
  get refusal() {
    return this.content.size > Number(this.#box.dataset.maxBytes) ? this.#box.dataset.tooLarge : undefined;
  }

  /** @param {Blob | undefined} content */
  load(content) {
    this.#held = content;
    this.name = content instanceof File ? content.name : "";
    this.#box.value = "";
    this.#box.readOnly = content !== undefined; // until its text arrives
    find("#excerpt-note", HTMLElement).hidden = true;
    this.#onChange("replaced");
  }

  /**
   * @param {Excerpt | undefined} excerpt
   * @param {Problem | undefined} problem
   */
  show(excerpt, problem) {
    // A text box holds every line end as one character.
    const [before, after] = [excerpt?.before ?? "", excerpt?.after ?? ""].map((text) => text.replace(/\r\n?/g, "\n"));
    if (this.#held && excerpt && this.#box.readOnly) {
      if (this.#box.value !== before + after) {
        this.#box.value = before + after;
        this.#box.setSelectionRange(0, 0);
      }
      this.#box.readOnly = !excerpt.whole;
      find("#excerpt-note", HTMLElement).hidden = excerpt.whole;
    }
    this.#box.ariaInvalid = String(problem !== undefined);
    find("#problem", HTMLElement).hidden = !problem;
    if (!problem) return;

    this.#fault = before.length;
    setText("#problem-message", problem.message);
    setText("#jump", `Line ${int(problem.line)}, column ${int(problem.column)}`);
    const line = find("#problem-line", HTMLElement);
    line.hidden = this.#jump.hidden = problem.line === 0;
    line.replaceChildren(...markedLine(before, after));
  }

  #jumpToFault() {
    const box = this.#box;
    // Browsers do not agree on scrolling to a selection, so measure the text above it.
    const probe = /** @type {HTMLTextAreaElement} */ (box.cloneNode());
    probe.value = box.value.slice(0, this.#fault);
    Object.assign(probe.style, { position: "fixed", width: `${box.clientWidth}px`, height: "0", minHeight: "0", overflow: "hidden" });
    box.after(probe);
    const above = probe.scrollHeight;
    probe.remove();

    box.focus();
    const character = /^./u.exec(box.value.slice(this.#fault, this.#fault + 2))?.[0] ?? "";
    box.setSelectionRange(this.#fault, this.#fault + character.length);
    box.scrollTop = above - box.clientHeight / 2;
  }

  /** @param {ClipboardEvent} event */
  #paste(event) {
    const box = this.#box;
    const text = event.clipboardData?.getData("text/plain") ?? "";
    const file = event.clipboardData?.files[0];
    if (box.readOnly || text.length > Number(box.dataset.editableBytes) || (file && !text)) {
      event.preventDefault();
      const parts = box.readOnly ? [text] : [box.value.slice(0, box.selectionStart), text, box.value.slice(box.selectionEnd)];
      const content = text ? new Blob(parts) : file;
      if (content) void this.#open(content);
    }
  }

  #acceptFiles() {
    const chooser = find("#file", HTMLInputElement);
    find("#open", HTMLButtonElement).addEventListener("click", () => chooser.click());
    chooser.addEventListener("change", () => {
      if (chooser.files?.length) void this.#open(chooser.files[0]);
      chooser.value = ""; // so that the same file can be opened again
    });
    for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
      document.addEventListener(type, (event) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        document.body.classList.toggle("dragging", type === "dragover");
        if (type === "drop" && event.dataTransfer.files.length) void this.#open(event.dataTransfer.files[0]);
      });
    }
  }

  /**
   * Copies a file, since a browser refuses to read one again after it has
   * changed on disk. What is refused leaves the present document as it is.
   * @param {Blob} content
   */
  async #open(content) {
    const name = content instanceof File ? content.name : "";
    const refuse = (/** @type {string} */ why) => this.show(undefined, { message: `${name || "The text"} was not taken. ${why}`, line: 0, column: 0 });
    if (content.size > Number(this.#box.dataset.maxBytes)) return refuse(this.#box.dataset.tooLarge ?? "");
    try {
      this.load(new File([await content.arrayBuffer()], name));
    } catch {
      refuse("It cannot be read; is it a folder?");
    }
  }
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
