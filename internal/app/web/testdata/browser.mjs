// The playground and the reports as a person uses them. browser_test.go runs it.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { env } from "node:process";
import { gzipSync } from "node:zlib";

import { look, pageTest } from "./harness.mjs";

const tag = `<img src=x onerror="alert(1)">`;
const example = (name) => path.join(env.ROOT, "examples", name);
const settled = (page) => page.waitForSelector("#playground[aria-busy=false]");
const number = (text) => Number(text.replaceAll(",", ""));
const figure = async (page, selector) => number(await page.textContent(selector));

async function open(page) {
  await page.goto(env.ADDRESS);
  await page.waitForSelector("[data-state=measured]");
}

async function replaceText(page, text) {
  await page.fill("#editor", text);
  await settled(page);
}

async function paste(page, text) {
  await page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
  await page.press("#editor", "Control+a");
  await page.press("#editor", "Control+v");
}

/** Drops a file as the operating system does. */
async function drop(page, name, content) {
  const file = path.join(env.SCRATCH, name);
  writeFileSync(file, content);
  const session = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", { type, x: 600, y: 100, data: { items: [], files: [file], dragOperationsMask: 1 } });
  }
  await page.locator("#about, #problem-message", { hasText: name }).waitFor();
  await settled(page);
}

async function copy(page, label) {
  await page.getByRole("button", { name: label }).click();
  return page.evaluate(() => navigator.clipboard.readText());
}

/** Runs the command on the page in a shell, and holds every bar to what it prints. */
async function checkAgainstCommand(page, directory) {
  const command = await page.textContent("#command");
  const options = { cwd: directory, env: { PATH: path.dirname(env.TOKPARE), HOME: env.SCRATCH } };
  const [file] = JSON.parse(execFileSync("/bin/sh", ["-c", `${command} --json`], options)).files;
  const bars = await page.$$eval("#bars button:enabled", (all) => all.map((bar) => [bar.value, bar.querySelector(".tokens").textContent]));
  const printed = Object.entries(file.formats).filter(([, cost]) => cost.tokens !== undefined);
  assert.deepEqual(new Map(bars.map(([id, tokens]) => [id, number(tokens)])), new Map(printed.map(([id, cost]) => [id, cost.tokens])));
  assert.equal(await page.textContent("#verdict"), file.verdict);
  assert.equal(await figure(page, "#after"), file.formats[file.best].tokens);
}

const selection = (page) => page.$eval("#editor", (box) => box.value.slice(box.selectionStart, box.selectionEnd));

pageTest("typing moves the bars", async (page) => {
  await open(page);
  await page.click("#clear");
  await page.waitForSelector("[data-state=empty]");
  await look(page, "empty");

  const text = `[{"city":"Łódź","mood":"🫗"},{"city":"東京","mood":"👍🏽"}]`;
  await page.keyboard.type(text);
  await settled(page);
  writeFileSync(path.join(env.SCRATCH, "data.json"), text);
  await checkAgainstCommand(page, env.SCRATCH);

  const pieces = await page.$$eval(".pane:nth-of-type(5) pre span", (all) => all.map((span) => [span.textContent, Number(span.dataset.tokens ?? 1)]));
  assert.equal(pieces.map(([piece]) => piece).join(""), text);
  assert.equal(pieces.reduce((sum, [, tokens]) => sum + tokens, 0), await figure(page, "#before"));
  await look(page, "typing");
});

pageTest("a burst of keys asks once", async (page) => {
  await open(page);
  let questions = 0;
  page.on("request", () => questions++);
  await page.press("#editor", "Control+a");
  await page.evaluate(() => [..."[1,2,3]"].forEach((key) => document.execCommand("insertText", false, key)));
  await settled(page);
  assert.equal(await page.textContent(".pane pre"), "[1,2,3]");
  assert.equal(questions, 1);
});

pageTest("a slow answer is abandoned for a newer one", async (page) => {
  await open(page);
  await page.route("**/app/measure?*", () => {}, { times: 1 });
  const [slow] = await Promise.all([page.waitForRequest("**/app/measure?*"), page.fill("#editor", "[1]")]);
  const [cancelled] = await Promise.all([page.waitForEvent("requestfailed"), replaceText(page, "[2]")]);
  assert.equal(cancelled, slow);
  assert.equal(await page.textContent(".pane pre"), "[2]");
});

pageTest("the keyboard alone cuts fields and records", async (page) => {
  await open(page);
  const whole = await figure(page, "#after");
  const tabTo = async (selector) => {
    for (let presses = 0; !(await page.$(`${selector}:focus`)); presses++) {
      assert.ok(presses < 60, `Tab never reaches ${selector}`);
      await page.keyboard.press("Tab");
    }
  };
  for (const selector of ["#bars [value=toon]", "[aria-label='Fields in customer']", "[value='customer.email']", "[value=url]"]) {
    await tabTo(selector);
    await page.keyboard.press("Space");
    await settled(page);
  }
  await tabTo("#limit");
  await page.keyboard.type("10");
  await settled(page);
  assert.ok((await figure(page, "#after")) < whole / 2);
  assert.equal(await page.inputValue("[aria-label='Second format']"), "toon");
  assert.equal(await copy(page, "Copy command"), "tokpare compare --omit customer.email,url --limit 10 orders.json");
  await checkAgainstCommand(page, example(""));
  await look(page, "cut");

  await page.click("#keep-all");
  await settled(page);
  assert.equal(await figure(page, "#after"), whole);
});

pageTest("a dropped file is read as the command reads it", async (page) => {
  await open(page);
  const utf16 = Buffer.from(`\ufeff${readFileSync(example("reviews.csv"), "utf8")}`, "utf16le");
  await drop(page, "Tom's reviews.csv.gz", gzipSync(utf16));
  assert.equal(await page.inputValue("#editor"), readFileSync(example("reviews.csv"), "utf8"));
  await page.selectOption("#tokenizer", "cl100k_base");
  await settled(page);
  await checkAgainstCommand(page, env.SCRATCH);
  await look(page, "drop");

  await page.press("#editor", "Control+End");
  await page.keyboard.type("9011,Mug,5,en,true,Fine");
  await settled(page);
  assert.match(await page.textContent("#about"), /11 records/);
});

pageTest("bad input shows its place and keeps the text", async (page) => {
  await open(page);
  const text = readFileSync(example("orders.json"), "utf8").replace(`"id": "ord_48230"`, `"id😀": ?`);
  await paste(page, text);
  await page.waitForSelector("[data-state=problem]");
  const line = text.slice(0, text.indexOf("😀")).split("\n").length;
  assert.equal(await page.textContent("#jump"), `Line ${line}, column 14`);
  assert.equal(await page.inputValue("#editor"), text);
  await page.click("#jump");
  assert.equal(await selection(page), "?");
  assert.ok(await page.$eval("#editor", (box) => box.scrollTop > box.scrollHeight / 2));
  await look(page, "bad");

  await page.keyboard.type("1");
  await page.waitForSelector("[data-state=measured]");
  assert.ok(await page.isHidden("#problem"));
});

pageTest("markup in the data stays text", async (page) => {
  await open(page);
  const key = `${tag}, it's $(x)`;
  const text = JSON.stringify([1, 2, 3].map((id) => ({ id, [key]: "</pre><script>alert(2)</script>", "<b>": { "</li>": "&amp;" } })));
  await drop(page, "<img src=x>.json", text);
  assert.equal(await page.textContent(".pane pre"), text);
  await look(page, "markup");
  await page.getByRole("checkbox", { name: tag }).uncheck();
  await settled(page);
  await checkAgainstCommand(page, env.SCRATCH);
  assert.ok((await copy(page, "Copy policy")).includes(`omit: [${JSON.stringify(key)}]`));

  await replaceText(page, `{"a": ${tag}`);
  assert.match(await page.textContent("#problem-line"), /<img src=x/);
  assert.equal(await page.locator("main :is(img, script, pre b)").count(), 0);
});

pageTest("5 MB is measured whole and shown in part", async (page) => {
  await open(page);
  const { orders } = JSON.parse(readFileSync(example("orders.json"), "utf8"));
  const text = JSON.stringify(Array.from({ length: 9000 }, (_, id) => ({ ...orders[id % orders.length], id })));
  assert.ok(text.length > 5e6);
  await paste(page, text);
  await page.locator("#about", { hasText: "9,000 records" }).waitFor();
  writeFileSync(path.join(env.SCRATCH, "data.json"), text);
  await checkAgainstCommand(page, env.SCRATCH);
  // What keeps the page responsive is that little of the document is in it.
  assert.ok((await page.inputValue("#editor")).length < 50_000);
  assert.ok((await page.locator("*").count()) < 10_000);
  assert.ok(await page.isVisible("#excerpt-note"));
  assert.match(await page.textContent(".pane footer"), /preview is cut after/);
  await look(page, "large");

  await drop(page, "broken.json", text.replace(`"id":8000,"status"`, `"id":?,"status"`));
  await page.click("#jump");
  assert.equal(await selection(page), "?");
  await look(page, "large-bad");

  await drop(page, "huge.json", text + text);
  assert.match(await page.textContent("#problem"), /takes up to 8 MiB.*--max-size/);
});

pageTest("the store's pages lead to one trial", async (page) => {
  const follow = (name) => page.getByRole("link", { name, exact: true }).click();
  await open(page);
  await follow("Traffic");
  await page.getByRole("cell", { name: tag }).first().waitFor();
  await look(page, "traffic");
  await follow("Experiments");
  await page.waitForURL("**/experiments");
  await look(page, "experiments");
  await follow("retrieval");
  await page.selectOption("[name=outcome]", "wrong");
  await page.getByRole("button", { name: "Filter" }).click();
  await page.waitForURL(/outcome=wrong/);
  assert.equal(await page.locator("#trials tbody tr").count(), 6);
  await look(page, "experiment");
  await follow("orders/q5");
  await page.waitForURL("**/trials/t10");
  const texts = await page.locator("pre").allTextContents();
  assert.ok(texts.includes(`How many orders hold ${tag}?`) && texts.includes("It is </pre>3"), texts.join("\n"));
  await look(page, "trial");
});

for (const [name, args] of Object.entries({
  compare: ["compare", example("orders.json")],
  report: ["report", example("calls.jsonl")],
  bench: ["bench", "report", "--db", env.STORE],
})) {
  pageTest(`${name} --html stands alone`, async (page) => {
    const file = path.join(env.SCRATCH, `${name}.html`);
    execFileSync(env.TOKPARE, [...args, "--html", file], { env: { HOME: env.SCRATCH }, stdio: "pipe" });
    await page.goto(`file://${file}`);
    assert.ok(await page.$$eval("svg rect", (bars) => bars.some((bar) => bar.getBoundingClientRect().width > 20)));
    assert.equal(await page.locator("img, script").count(), 0);
    await look(page, `${name}-html`);
  });
}
