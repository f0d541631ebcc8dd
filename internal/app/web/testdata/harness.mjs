// Starts Chromium, and fails any test whose page logs an error, opens a dialog
// or asks another server for anything.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { env } from "node:process";
import { after, test } from "node:test";

const { chromium } = await import(env.PLAYWRIGHT);
const browser = await chromium.launch({
  executablePath: env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
after(() => browser.close());

const ours = [`${env.ADDRESS}/`, `file://${env.SCRATCH}/`];

/** Starts another server for one test, and returns its address. */
export async function serve(t, home, ...args) {
  const server = spawn(env.TOKPARE, ["serve", "--listen", "0", ...args], { env: { HOME: home }, stdio: ["ignore", "ignore", "pipe"] });
  t.after(() => server.kill());
  const greeting = String(await once(server.stderr, "data"));
  const address = /http:\/\/127\.0\.0\.1:\d+/.exec(greeting)?.[0] ?? assert.fail(greeting);
  ours.push(`${address}/`);
  return address;
}

const wide = { width: 1280, height: 900 };
const narrow = { width: 390, height: 800 };

export function pageTest(name, run) {
  test(name, async (t) => {
    const page = await browser.newPage({ viewport: wide, permissions: ["clipboard-read", "clipboard-write"], reducedMotion: "reduce" });
    t.after(() => page.close());
    page.setDefaultTimeout(60_000);
    const faults = [];
    page.on("console", (message) => ["error", "warning"].includes(message.type()) && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("dialog", (dialog) => {
      faults.push(`a dialog: ${dialog.message()}`);
      dialog.dismiss();
    });
    page.on("request", (request) => {
      const url = request.url();
      if (!ours.some((own) => url.startsWith(own))) faults.push(`a request for ${url}`);
    });
    await run(page, t);
    assert.deepEqual(faults, []);
  });
}

/** Checks that a page fits a wide and a narrow screen, and takes its pictures if asked to. */
export async function look(page, name) {
  const views = [["narrow", narrow, "light"], ["dark", wide, "dark"], ["light", wide, "light"]];
  for (const [view, size, colorScheme] of env.TOKPARE_SCREENSHOTS ? views : views.filter(([view]) => view !== "dark")) {
    await page.setViewportSize(size);
    await page.emulateMedia({ colorScheme });
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is too wide for the ${view} view`);
    if (env.TOKPARE_SCREENSHOTS) await page.screenshot({ path: path.join(env.TOKPARE_SCREENSHOTS, `${name}-${view}.png`), fullPage: true });
  }
}
