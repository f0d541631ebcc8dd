// What a person does on the pages, and in a terminal beside them.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { env } from "node:process";
import { setTimeout } from "node:timers/promises";

export const tag = `<img src=x onerror="alert(1)">`;
export const example = (name) => path.join(env.ROOT, "examples", name);
export const settled = (page) => page.waitForSelector("#playground[aria-busy=false]");
export const number = (text) => Number(text.replaceAll(",", ""));
export const figure = async (page, selector) => number(await page.textContent(selector));

/** Opens the playground. Its example is slow to draw, so only a test that needs it gets the real one. */
export async function open(page, { withExample = false } = {}) {
  if (!withExample) await page.route("**/app/examples/orders.json", (route) => route.fulfill({ body: "[0]" }), { times: 1 });
  await page.goto(env.ADDRESS);
  await page.waitForSelector("[data-state=measured]");
}

export async function replaceText(page, text) {
  await page.fill("#editor", text);
  await settled(page);
}

export async function paste(page, text, { over = true } = {}) {
  await page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
  if (over) await page.press("#editor", "Control+a");
  await page.press("#editor", "Control+v");
}

/** Drops a file as the operating system does. */
export async function drop(page, name, content, ...others) {
  const file = path.join(env.SCRATCH, name);
  writeFileSync(file, content);
  const session = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", { type, x: 600, y: 100, data: { items: [], files: [file, ...others], dragOperationsMask: 1 } });
  }
  await page.locator("#about, #problem-message", { hasText: name }).waitFor();
  await settled(page);
}

export async function copy(page, label) {
  await page.evaluate(() => navigator.clipboard.writeText(""));
  await (typeof label === "string" ? page.getByRole("button", { name: label, exact: true }) : label).click();
  return clipboard(page);
}

export async function clipboard(page) {
  for (let tries = 0; tries < 2000; tries++) {
    const text = await page.evaluate(() => navigator.clipboard.readText());
    if (text) return text;
    await setTimeout(25);
  }
  assert.fail("nothing was copied");
}

/** Saves what a button downloads in the scratch folder, and returns its text. */
export async function save(page, button) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.locator(button).click()]);
  const file = path.join(env.SCRATCH, download.suggestedFilename());
  await download.saveAs(file);
  return readFileSync(file, "utf8");
}

export const environment = { PATH: path.dirname(env.TOKPARE), HOME: env.SCRATCH };
export const shell = (command, cwd = env.SCRATCH) => execFileSync("/bin/sh", ["-c", command], { cwd, env: environment, encoding: "utf8", stdio: "pipe" });

/** Returns the text of so many orders. */
export function orders(count) {
  const sample = JSON.parse(readFileSync(example("orders.json"), "utf8")).orders;
  return JSON.stringify(Array.from({ length: count }, (_, id) => ({ ...sample[id % sample.length], id })));
}

/** Runs the command on the page in a shell, and holds every bar to what it prints. */
export async function checkAgainstCommand(page, directory) {
  const [file] = JSON.parse(shell(`${await page.textContent("#command")} --json`, directory)).files;
  const bars = await page.$$eval("#bars button:enabled", (all) => all.map((bar) => [bar.value, bar.querySelector(".tokens").textContent]));
  const printed = Object.entries(file.formats).filter(([, cost]) => cost.tokens !== undefined);
  assert.deepEqual(new Map(bars.map(([id, tokens]) => [id, number(tokens)])), new Map(printed.map(([id, cost]) => [id, cost.tokens])));
  assert.equal(await page.textContent("#verdict"), file.verdict);
  assert.equal(await figure(page, "#after"), file.formats[file.best].tokens);
  return file;
}

export const selection = (page) => page.$eval("#editor", (box) => box.value.slice(box.selectionStart, box.selectionEnd));
