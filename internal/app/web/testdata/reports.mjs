// The pages that show stores and logs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, renameSync } from "node:fs";
import path from "node:path";
import { env } from "node:process";

import { copy, example, number, open, save, shell, tag } from "./actions.mjs";
import { look, pageTest, serve } from "./harness.mjs";

const total = (page, label) => page.locator("#headline dl div", { hasText: label }).locator("dd").first().textContent();
const follow = (page, name) => Promise.all([page.waitForEvent("load"), page.getByRole("link", { name, exact: true }).click()]);

pageTest("traffic gives the report's figures over time and by part", async (page, t) => {
  await page.goto(`${await serve(t, env.SCRATCH, "--db", env.TEAM)}/traffic`);
  await look(page, "traffic-unpriced");
  await page.fill("#model", "claude-sonnet-4-5");
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
  assert.equal(await page.locator("#headline svg g").count(), 2 * 30);
  assert.deepEqual(await page.locator("#parts th:first-child").allTextContents(), ["Server", "Tool", "User", "Environment"]);
  assert.match(await total(page, "by rules in force"), /^\$\d/);
  await page.locator("#parts").getByRole("cell", { name: "wiki/search" }).waitFor(); // which has only a definition
  await look(page, "traffic");
  await page.setViewportSize({ width: 390, height: 800 });
  assert.ok(await page.$$eval("#parts .scroll", (all) => all.every((table) => table.scrollWidth <= table.clientWidth)));

  for (const link of ["7 days", tag, "ci"]) await follow(page, link);
  const command = await copy(page, "Copy command");
  const { bill } = JSON.parse(shell(`${command} --json`));
  assert.equal(number(await total(page, "Tokens")), bill.total.new_tokens);
  assert.equal(await total(page, "Cost"), `$${bill.total.cost.dollars.toFixed(2)}`);
  assert.equal(await total(page, "Still savable"), `$${bill.total.cost.saving.toFixed(2)}`);
  const policy = shell(`${command} --write-policy -`);
  assert.equal(await copy(page, "Copy policy"), policy);
  assert.equal(await save(page, "#save-policy"), policy);
  await look(page, "traffic-filtered");
});

pageTest("the default store is picked up once it exists, and when it is replaced", async (page, t) => {
  const home = mkdtempSync(path.join(env.SCRATCH, "home"));
  const address = await serve(t, home);
  await page.goto(`${address}/experiments`);
  await page.getByText("tokpare bench retrieval").waitFor();
  await follow(page, "Traffic");
  await page.getByText("tokpare wrap").waitFor();
  await look(page, "traffic-empty");

  const store = /recorded in (.*) yet/.exec(await page.textContent(".verdict"))[1];
  assert.ok(store.startsWith(home));
  mkdirSync(path.dirname(store), { recursive: true });
  for (const [source, tool] of [[env.STORE, "list_orders"], [env.TEAM, "shop/list_reviews"]]) {
    copyFileSync(source, `${store}.new`);
    renameSync(`${store}.new`, store);
    await page.reload();
    await page.getByRole("link", { name: tool, exact: true }).waitFor();
  }
  await page.goto(`${address}/traffic?user=nobody`);
  await page.getByText("tokpare report --by").waitFor();
});

pageTest("logs are shown as report reads them", async (page, t) => {
  await page.goto(`${await serve(t, env.SCRATCH, "--model", "gpt-5", example("calls.jsonl"))}/traffic`);
  const { bill } = JSON.parse(shell(`${await page.textContent("#command")} --json`));
  assert.equal(number(await total(page, "Tokens")), bill.total.new_tokens);
  assert.match(await total(page, "Cost"), /^\$/);
  await look(page, "traffic-log");
});

pageTest("the store's pages lead to one trial", async (page) => {
  await open(page);
  await follow(page, "Traffic");
  await page.getByRole("cell", { name: tag }).first().waitFor();
  await follow(page, "Experiments");
  await page.waitForURL("**/experiments");
  await look(page, "experiments");
  await follow(page, "retrieval");
  await page.selectOption("[name=outcome]", "wrong");
  await page.getByRole("button", { name: "Filter" }).click();
  await page.waitForURL(/outcome=wrong/);
  assert.equal(await page.locator("#trials tbody tr").count(), 6);
  await look(page, "experiment");
  await follow(page, "orders/q5");
  await page.waitForURL("**/trials/t10");
  const texts = await page.locator("pre").allTextContents();
  assert.ok(texts.includes(`How many orders hold ${tag}?`) && texts.includes("It is </pre>3"), texts.join("\n"));
  assert.equal(await page.textContent(".verdict"), `Why: The model answered "3", but the expected answer is "2".`);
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
