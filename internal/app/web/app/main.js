// The playground. Any change asks the server one question, and its answer
// draws the whole page, so no two parts can describe different data.

import { example, failure, measure } from "./api.js";
import { Bars } from "./bars.js";
import { Cut } from "./cut.js";
import { find, int, setText } from "./dom.js";
import { Editor } from "./editor.js";
import { Pane } from "./pane.js";

/** @import {Answer, Measurement} from "./api.js" */

const pauseMS = 120; // in typing, after which to ask
const baseline = "json-compact";

const page = find("#playground", HTMLElement);
const from = find("#from", HTMLSelectElement);
const tokenizer = find("#tokenizer", HTMLSelectElement);
const examples = [...find("#examples", HTMLElement).querySelectorAll("button")];

const cut = new Cut(refresh);
const editor = new Editor((change) => {
  if (change === "replaced") cut.reset();
  if (change === "replaced" && editor.name) from.value = "";
  refresh();
});
const bars = new Bars((format) => second.pick(format));
const panes = document.querySelectorAll(".pane");
const first = new Pane(panes[0], () => baseline);
const second = new Pane(panes[1], rivalOfBaseline, (format) => bars.highlight(format));

let asking = new AbortController();

/** Asks again after a pause, and abandons any earlier question. */
function refresh() {
  asking.abort();
  asking = new AbortController();
  const { signal } = asking;
  page.ariaBusy = "true";
  setTimeout(async () => {
    const answer = signal.aborted ? {} : await ask(signal);
    if (!signal.aborted) show(answer);
  }, pauseMS);
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
async function ask(signal) {
  if (editor.isEmpty) return {};
  if (editor.refusal) return failure(editor.refusal);
  const query = new URLSearchParams({ name: editor.name, from: from.value, tokenizer: tokenizer.value, limit: String(cut.limit) });
  for (const path of cut.omit) query.append("omit", path);
  return measure(editor.content, query, signal);
}

/** @param {Answer} answer */
function show({ excerpt, problem, measurement }) {
  editor.show(excerpt, problem);
  for (const button of examples) button.ariaPressed = String(button.value === editor.name);
  setText("#about", [editor.name, measurement?.about, ...(measurement?.warnings ?? [])].filter(Boolean).join(" · "));
  if (measurement) showMeasurement(measurement);
  // With a problem the last figures stay, faded, so that the page does not jump at every other key.
  const hasFigures = measurement || (problem && page.dataset.state !== "empty");
  page.dataset.state = !hasFigures ? "empty" : problem ? "problem" : "measured";
  page.ariaBusy = "false";
}

/** @param {Measurement} m */
function showMeasurement(m) {
  setText("#before", int(m.before));
  setText("#after", int(m.after));
  setText("#after-label", `${m.cut_change ? "What you keep, as" : "As"} ${m.best}`);
  setText("#saving", m.after === m.before ? "" : m.change.text);
  find("#saving", HTMLElement).className = m.change.tone;
  setText("#cut-saving", m.cut_change ? `The cut alone gives ${m.cut_change}. For what is left:` : "");
  setText("#verdict", m.verdict);
  setText("#command", m.command);
  setText("#policy", m.policy);
  for (const part of [bars, cut, first, second]) part.show(m);
}

/**
 * Returns the advised format or, if that is the baseline, the cheapest other one.
 * @param {Measurement} m
 */
function rivalOfBaseline(m) {
  return m.best !== baseline ? m.best : (m.formats.find((f) => f.id !== baseline && !f.caveat && !f.skipped)?.id ?? baseline);
}

/** @param {Element} recipe */
function offerCopy(recipe) {
  const button = find("button", HTMLButtonElement, recipe);
  const text = find("pre", HTMLElement, recipe);
  const label = button.textContent;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch {
      // Browsers have no clipboard for a page on another machine without HTTPS.
      getSelection()?.selectAllChildren(text);
      button.textContent = "Selected: copy it now";
    }
    setTimeout(() => (button.textContent = label), 1500);
  });
}

/** @param {string} name */
async function loadExample(name) {
  const before = asking;
  try {
    const file = await example(name);
    if (asking === before) editor.load(file); // unless the user has moved on
  } catch (error) {
    show(failure(/** @type {Error} */ (error).message));
  }
}

from.addEventListener("change", refresh);
tokenizer.addEventListener("change", refresh);
document.querySelectorAll(".recipe").forEach(offerCopy);
for (const button of examples) button.addEventListener("click", () => loadExample(button.value));
if (editor.isEmpty) await loadExample("orders.json");
else refresh();
