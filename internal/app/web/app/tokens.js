// The start of a text with each token tinted, and the ways to get all of it.

import { find, int, make } from "./dom.js";
import { copy, download } from "./export.js";

/** @import {Preview} from "./api.js" */

export class Tokens {
  #text;
  #footer;
  #isCut = false;

  /**
   * @param {Element} root
   * @param {() => [content: Promise<Blob>, name: string]} whole
   */
  constructor(root, whole) {
    this.#text = find("pre.tinted", HTMLElement, root);
    this.#footer = find("footer", HTMLElement, root);
    const copyButton = find(".copy-all", HTMLButtonElement, root);
    const saveButton = find(".download", HTMLButtonElement, root);
    copyButton.addEventListener("click", () => copy(copyButton, ...whole()));
    saveButton.addEventListener("click", () => download(saveButton, ...whole()));
    this.#text.addEventListener("keydown", (event) => {
      if (event.key !== "a" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      getSelection()?.selectAllChildren(this.#text);
    });
    document.addEventListener("copy", (event) => {
      if (!this.#isCut || !this.#isAllSelected()) return;
      event.preventDefault();
      void copy(copyButton, ...whole());
    });
  }

  #isAllSelected() {
    const selection = getSelection();
    const { firstChild, lastChild, parentNode } = this.#text;
    return [firstChild, lastChild].every((end) => end && selection?.containsNode(end, true)) && parentNode?.contains(selection?.getRangeAt(0).commonAncestorContainer ?? null);
  }

  /**
   * @param {Preview} preview
   * @param {number} tokens in the whole text
   * @param {string[]} remarks
   */
  show({ pieces = [], joined, tokens: shown }, tokens, remarks) {
    const spans = pieces.map((text, i) => {
      const span = make("span", text.startsWith("\n") ? "break" : "", text);
      if (joined?.[i]) span.dataset.tokens = String(joined[i]);
      return span;
    });
    this.#isCut = shown < tokens;
    // The mark is text, so that a copy of the preview's end says that it is not the text's.
    if (this.#isCut) spans.push(make("em", "", `\n… ${int(tokens - shown)} more tokens: use Copy all or Download`));
    this.#text.replaceChildren(...spans);
    this.#footer.textContent = [
      pieces.length > 0 && "Each tint is one token.",
      joined && "A raised figure counts tokens that share a character.",
      this.#isCut && `The preview is cut after ${int(shown)} of ${int(tokens)} tokens.`,
      ...remarks,
    ].filter(Boolean).join(" ");
  }
}
