// The playground never loses the user's text.

import assert from "node:assert/strict";

import { open, paste, settled } from "./actions.mjs";
import { pageTest } from "./harness.mjs";

const text = `[{"id":1,"mine":true},{"id":2,"mine":false}]`;
const shows = (page, wanted) => page.waitForFunction((start) => document.querySelector("[aria-busy=false] #editor")?.value.startsWith(start), wanted);

pageTest("a paste replaces the opening example, and resets Read as", async (page) => {
  await open(page);
  await page.selectOption("#from", "csv");
  await paste(page, text, { over: false });
  await settled(page);
  assert.equal(await page.inputValue("#editor"), text);
  assert.equal(await page.inputValue("#from"), "");

  await paste(page, " ", { over: false });
  assert.equal(await page.inputValue("#editor"), `${text} `);
});

pageTest("text outlasts a reload, Back and an example", async (page) => {
  await open(page);
  await paste(page, text);
  await page.uncheck("#fields [value=mine]");
  await page.reload();
  await shows(page, text);
  assert.ok(!(await page.isChecked("#fields [value=mine]")));

  await page.getByRole("link", { name: "Experiments" }).click();
  await page.waitForURL("**/experiments");
  await page.goBack();
  await shows(page, text);

  await page.getByRole("button", { name: "deploys.json" }).click();
  await page.locator("#about", { hasText: "deploys.json" }).waitFor();
  await page.type("#editor", " ");
  await page.goBack();
  await shows(page, text);
  await page.getByRole("button", { name: "Edited example" }).click();
  await shows(page, " ");
  await page.getByRole("button", { name: "Your text" }).click();
  await shows(page, text);

  await page.click("#clear");
  assert.ok(await page.getByRole("button", { name: "Your text" }).isHidden());
});
