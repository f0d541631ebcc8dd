// Getting text out of a page: to the clipboard, or as a file.

import { find } from "./dom.js";

/**
 * Shows on a button, for a moment, what came of pressing it.
 * @param {HTMLElement} button
 * @param {string} outcome
 */
function flash(button, outcome) {
  const label = (button.dataset.label ??= button.textContent);
  button.textContent = outcome;
  setTimeout(() => (button.textContent = label), 1500);
}

/**
 * @param {HTMLElement} button
 * @param {Promise<Blob>} content
 * @param {string} name
 */
export async function download(button, content, name) {
  try {
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob([await content], { type: "application/octet-stream" })), download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  } catch (error) {
    flash(button, "Failed");
    button.title = /** @type {Error} */ (error).message;
  }
}

/**
 * Browsers have no clipboard for a page on another machine without HTTPS. There the
 * content is downloaded.
 * @param {HTMLElement} button
 * @param {Promise<Blob>} content
 * @param {string} name
 */
export async function copy(button, content, name) {
  try {
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": content.then((blob) => blob.slice(0, blob.size, "text/plain")) })]);
    flash(button, "Copied");
  } catch {
    await download(button, content, name);
  }
}

/** Makes each recipe's button copy its text. */
export function offerRecipes() {
  for (const recipe of document.querySelectorAll(".recipe")) {
    const button = find(".copy", HTMLButtonElement, recipe);
    const text = find("pre", HTMLElement, recipe);
    button.addEventListener("click", async () => {
      try {
        await navigator.clipboard.writeText(text.textContent);
        flash(button, "Copied");
      } catch {
        getSelection()?.selectAllChildren(text);
        flash(button, "Selected: copy it now");
      }
    });
  }
}
