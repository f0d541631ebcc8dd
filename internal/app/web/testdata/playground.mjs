// The playground's figures, texts and commands.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { env } from "node:process";
import { gzipSync } from "node:zlib";

import { checkAgainstCommand, clipboard, copy, drop, example, figure, open, orders, paste, replaceText, save, selection, settled, shell, tag } from "./actions.mjs";
import { look, pageTest } from "./harness.mjs";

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
  await open(page, { withExample: true });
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

  await page.keyboard.type("?");
  await page.waitForSelector("[data-state=problem]");
  for (const old of ["#after", "#verdict", "#bars", "#command"]) assert.ok(await page.isHidden(old), old);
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

pageTest("2 MB is measured whole and shown in part", async (page) => {
  await open(page);
  const text = orders(4000);
  assert.ok(text.length > 2e6);
  await paste(page, text);
  await page.locator("#about", { hasText: "4,000 records" }).waitFor();
  writeFileSync(path.join(env.SCRATCH, "data.json"), text);
  await checkAgainstCommand(page, env.SCRATCH);
  // What keeps the page responsive is that little of the document is in it.
  assert.ok((await page.inputValue("#editor")).length < 50_000);
  assert.ok((await page.locator("*").count()) < 12_000);
  assert.ok(await page.isVisible("#excerpt-note"));
  assert.match(await page.textContent(".pane footer"), /preview is cut after/);
  await look(page, "large");

  await drop(page, "huge.json", text + text);
  assert.match(await page.textContent("#problem"), /takes up to 4 MiB.*--max-size/);
  assert.ok(await page.isHidden("#after"));
  await page.getByRole("button", { name: "Back to your text" }).waitFor();
});

pageTest("all of an encoding is copied and downloaded", async (page) => {
  await open(page);
  await drop(page, "300.json", orders(300));
  await page.selectOption("[aria-label='Second format']", "yaml");
  const pane = page.getByRole("region", { name: "Second encoding" });
  assert.match(await pane.locator("pre").textContent(), /more tokens: use Copy all or Download$/);
  const yaml = shell("tokpare convert --to yaml 300.json").trimEnd();
  assert.equal(await copy(page, pane.locator(".copy-all")), yaml);
  assert.equal(await save(page, "[aria-label='Second encoding'] .download"), yaml);

  await page.evaluate(() => navigator.clipboard.writeText(""));
  await pane.locator("pre").press("Control+a");
  await page.keyboard.press("Control+c");
  assert.equal(await clipboard(page), yaml);
});

pageTest("a model sets the prices and the tokenizer", async (page) => {
  await open(page, { withExample: true });
  await page.fill("#model", "gpt-4");
  await settled(page);
  assert.equal(await page.inputValue("#tokenizer"), "cl100k_base");
  const { formats } = await checkAgainstCommand(page, example(""));
  assert.equal(await page.textContent("#bars [value=yaml] .price"), `$${formats.yaml.cost_usd_per_1k_calls.toFixed(2)}`);
  await page.fill("#model", "claude-sonnet-4-5");
  await settled(page);
  assert.match(await page.textContent("#price-note"), /\$3 per million.*an estimate/);
  await look(page, "prices");
  await page.fill("#model", "unheard-of");
  await settled(page);
  assert.match(await page.textContent("#price-note"), /is unknown/);
  assert.ok(await page.isHidden("#bars [value=yaml] .price"));
});

pageTest("any text is shown as shape cuts it", async (page) => {
  const check = async () => {
    await settled(page);
    await save(page, "#shape .save");
    const printed = shell(await copy(page, "Copy shape command"));
    assert.equal(await page.textContent("#shape .tinted"), printed);
    assert.equal(await save(page, "#shape .download"), printed);
    return printed;
  };
  await open(page, { withExample: true });
  await page.fill("#max-tokens", "500");
  assert.match(await check(), /tokpare more [a-z2-7]{16}/);

  const log = Array.from({ length: 400 }, (_, i) => (i === 250 ? "FAIL it's $(broken): <b>" : `[${i}/400] Building src/part${i * i}.o`)).join("\n");
  await paste(page, log);
  await page.waitForSelector("[data-state=problem]");
  await page.fill("#max-tokens", "300");
  assert.match(await check(), /FAIL/);
  await look(page, "log");
  await page.fill("#jq", `.[] | select(test("it's"))`);
  assert.equal(await check(), "FAIL it's $(broken): <b>\n");
  await page.fill("#jq", "map(");
  await settled(page);
  assert.match(await page.textContent("#shape-failure"), /^jq: /);
  assert.equal(await page.textContent("#shape .tinted"), "");
  assert.deepEqual(readdirSync(env.SERVER_HOME), []);
});

pageTest("the command holds for an edited file, and for keys with spaces", async (page) => {
  await open(page);
  await drop(page, "spaced.json", JSON.stringify([1, 2, 3].map((id) => ({ id, " id": "a long value", "note ": "another long value" }))));
  assert.ok(await page.isHidden(".recipe:has(#command) .save"));
  for (const key of [" id", "note "]) await page.uncheck(`#fields [value="${key}"]`);
  await settled(page);
  await checkAgainstCommand(page, env.SCRATCH);

  await page.$eval("#editor", (box) => box.setSelectionRange(1, 1));
  await page.type("#editor", `{"id":0},`);
  await settled(page);
  assert.match(await page.textContent("#command"), / spaced-edited.json$/);
  await save(page, ".recipe:has(#command) .save");
  await checkAgainstCommand(page, env.SCRATCH);
});

pageTest("a second file is said to be ignored, and a broken one has no figures", async (page) => {
  await open(page);
  await drop(page, "first.json", "[1,2]", example("deploys.json"));
  assert.match(await page.textContent("#notice"), /deploys.json was ignored/);
  await drop(page, "broken.json", "[1,?]");
  for (const old of ["#after", "#verdict", "#bars", "#command", "#notice"]) assert.ok(await page.isHidden(old), old);
});

pageTest("a large broken document is corrected and copied", async (page) => {
  await open(page);
  const text = orders(600).replaceAll("},{", "},\r\n{");
  assert.ok(text.length > 256 << 10);
  const broken = text.replace(`"id":100,"status"`, `"id":?,"status"`).replace(`"id":500,"status"`, `"id":!,"status"`);
  await drop(page, "large.json.gz", gzipSync(broken));
  assert.equal(await copy(page, "Copy"), broken);
  await look(page, "large-bad");
  for (const [fault, id] of [["?", "100"], ["!", "500"]]) {
    await page.click("#jump");
    assert.equal(await selection(page), fault);
    await page.keyboard.type(id);
    await settled(page);
  }
  assert.match(await page.textContent("#about"), /600 records/);
  assert.deepEqual(JSON.parse(await copy(page, "Copy")), JSON.parse(text));
  await save(page, "#save-text");
  await checkAgainstCommand(page, env.SCRATCH);

  await page.reload();
  await page.locator("#about", { hasText: "600 records" }).waitFor();
});
