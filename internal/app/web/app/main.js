// The playground. Any change asks the server one question, and its answer
// draws the whole page, so no two parts can describe different data.

import { failure, measure, whole } from "./api.js";
import { Bars } from "./bars.js";
import { Cut } from "./cut.js";
import { find, int, setText } from "./dom.js";
import { recall, remember } from "./drafts.js";
import { Editor } from "./editor.js";
import { copy, download, offerRecipes } from "./export.js";
import { Pane } from "./pane.js";
import { Shape } from "./shape.js";
import { Shelf } from "./shelf.js";

/** @import {Answer, Measurement, Question} from "./api.js" */

const pauseMS = 120; // in typing, after which to ask
const baseline = "json-compact";

const page = find("#playground", HTMLElement);
const from = find("#from", HTMLSelectElement);
const tokenizer = find("#tokenizer", HTMLSelectElement);
const model = find("#model", HTMLInputElement);
const copyButton = find("#copy-text", HTMLButtonElement);
const resume = find("#resume", HTMLButtonElement);

/** The one whose answer is on the page. @type {Question} */
let asked = { body: new Blob(), query: new URLSearchParams() };
let asking = new AbortController();
/** What the commands call the document. */
let file = "";
/** Until the next answer, the model chooses the tokenizer. */
let isNewModel = false;

const cut = new Cut(refresh);
const shape = new Shape(refresh, () => whole("shaped", asked));
const editor = new Editor({
  change(change) {
    if (change !== "edited") reset({ from: change === "started" ? from.value : "" });
    shelf.keep(editor.isEmpty ? undefined : editor.content, change !== "edited");
    refresh();
  },
  refuse,
  copy: copyText,
});
const shelf = new Shelf({
  open({ content = "", name, edited, ...settings }, isExample) {
    editor.load(content, { name, edited, isExample });
    reset(settings);
    refresh();
  },
  fail: refuse,
  full: () => editor.notify("This is too large for the browser to keep through a reload. Save it first."),
});
const bars = new Bars((format) => second.pick(format));
const panes = document.querySelectorAll(".pane");
const encode = (/** @type {string} */ format) => whole("encoding", asked, format);
const first = new Pane(panes[0], encode, () => baseline);
const second = new Pane(panes[1], encode, rivalOfBaseline, (format) => bars.highlight(format));

/**
 * Sets the controls for another document.
 * @param {Partial<import("./drafts.js").Settings>} settings
 */
function reset(settings) {
  from.value = settings.from ?? "";
  cut.reset(settings.omit, settings.limit);
  shape.reset(settings.maxTokens, settings.jq);
}

/** Asks again after a pause, and abandons any earlier question. */
function refresh() {
  const { name, edited } = editor;
  shelf.keepSettings({ name, edited, from: from.value, omit: cut.omit, limit: cut.limit, maxTokens: shape.maxTokens, jq: shape.jq });
  asking.abort();
  asking = new AbortController();
  const { signal } = asking;
  page.ariaBusy = "true";
  setTimeout(async () => {
    if (signal.aborted) return;
    const question = currentQuestion();
    const answer = editor.isEmpty ? {} : editor.refusal ? failure(editor.refusal) : await measure(question, editor.isLoading, signal);
    if (signal.aborted) return;
    asked = question;
    show(answer);
  }, pauseMS);
}

/** @returns {Question} */
function currentQuestion() {
  const query = new URLSearchParams({
    name: editor.name, from: from.value, tokenizer: isNewModel ? "" : tokenizer.value, model: model.value,
    limit: String(cut.limit), max_tokens: String(shape.maxTokens), jq: shape.jq,
  });
  if (editor.edited) query.set("edited", "");
  for (const path of cut.omit) query.append("omit", path);
  return { body: editor.blob, query };
}

/** @param {string} why another document was not taken */
function refuse(why) {
  asking.abort();
  show(failure(why));
  resume.hidden = editor.isEmpty;
  resume.textContent = `Back to ${editor.name || "your text"}`;
}

/** @param {Answer} answer */
function show(answer) {
  const { excerpt, problem, measurement, shaped } = answer;
  editor.show(excerpt, problem);
  resume.hidden = true;
  setText("#about", [excerpt && editor.name, measurement?.about, ...(measurement?.warnings ?? [])].filter(Boolean).join(" · "));
  setText("#price-note", answer.price_note ?? "");
  if (answer.tokenizer) {
    tokenizer.value = answer.tokenizer;
    isNewModel = false;
    remember("counting", { model: model.value, tokenizer: tokenizer.value });
  }
  file = answer.file ?? (editor.name || "data.txt");
  for (const offer of document.querySelectorAll(".unsaved")) {
    offer.toggleAttribute("hidden", file === editor.name && !editor.isExample); // the user has that file
    find("button", HTMLButtonElement, offer).textContent = `Save ${file}`;
  }
  if (shaped) shape.show(shaped);
  if (measurement) showMeasurement(measurement);
  else for (const figure of ["#before", "#after"]) setText(figure, "–");
  page.dataset.state = measurement ? "measured" : shaped ? "problem" : "empty";
  page.ariaBusy = "false";
}

/** @param {Measurement} m */
function showMeasurement(m) {
  setText("#before", int(m.before));
  setText("#after", int(m.after));
  setText("#price-before", m.price_before && `${m.price_before} per 1,000 calls`);
  setText("#price-after", m.price_after);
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

function copyText() {
  // What is edited is plain text; a file may be packed.
  return copy(copyButton, editor.edited ? Promise.resolve(editor.blob) : whole("decoded", currentQuestion()), file);
}

copyButton.addEventListener("click", copyText);
for (const button of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".save"))) {
  button.addEventListener("click", () => download(button, Promise.resolve(editor.blob), file));
}
resume.addEventListener("click", refresh);
from.addEventListener("change", refresh);
tokenizer.addEventListener("change", refresh);
model.addEventListener("input", () => {
  isNewModel = true;
  refresh();
});
offerRecipes();

const counting = recall("counting");
if (counting) [model.value, tokenizer.value] = [counting.model, counting.tokenizer];
await shelf.resume();
