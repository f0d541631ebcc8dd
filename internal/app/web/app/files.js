// Files that are chosen, or dropped anywhere on the page.

import { find } from "./dom.js";

/** @param {(files: File[]) => void} onFiles is given at least one */
export function acceptFiles(onFiles) {
  const chooser = find("#file", HTMLInputElement);
  find("#open", HTMLButtonElement).addEventListener("click", () => chooser.click());
  chooser.addEventListener("change", () => {
    if (chooser.files?.length) onFiles([...chooser.files]);
    chooser.value = ""; // so that the same file can be opened again
  });
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      if (type === "drop" && event.dataTransfer.files.length) onFiles([...event.dataTransfer.files]);
    });
  }
}
