import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { Shaper } from "tokpare";
import { capped, handleIn, rows } from "./fixtures.mjs";

/**
 * @param {Shaper} shaper
 * @param {NodeJS.Signals} signal
 */
function send(shaper, signal) {
  assert.ok(shaper.pid);
  process.kill(shaper.pid, signal);
}

test("kills lose none of 1,000 calls", async () => {
  const shaper = new Shaper({ onWarning: assert.fail });
  const callAll = () => Array.from({ length: 1000 }, (_, n) => shaper.text("t", rows.slice(0, 20 + (n % 99))));
  const want = await Promise.all(callAll());
  const calls = callAll();
  for (const n of [0, 100, 200]) {
    await calls[n];
    if (shaper.pid) send(shaper, "SIGKILL");
  }
  assert.deepEqual(await Promise.all(calls), want);
});

test("handles and definitions outlive the child", async () => {
  const shaper = new Shaper({ policy: { ...capped, tools: { find: { definition: "brief" } } } });
  await shaper.tools([{ name: "find", description: "Find. At length.", inputSchema: {} }], { owner: "ann" });
  const handle = handleIn(await shaper.text("t", rows));
  send(shaper, "SIGKILL");
  assert.equal(await shaper.more({ handle, jq: "length" }), "500");
  const { answer } = await shaper.intercept("tokpare_describe", { arguments: { tool: "find" }, owner: "ann" });
  assert.match(answer ?? "", /At length/);
});

test("a hung child is replaced", async (t) => {
  const onWarning = t.mock.fn();
  const shaper = new Shaper({ timeout: 1000, onWarning });
  const call = shaper.text("t", "x".repeat(1e6));
  send(shaper, "SIGSTOP");
  assert.deepEqual([await call, onWarning.mock.callCount(), shaper.pid], ["x".repeat(1e6), 1, undefined]);
});

test("without a binary results go on with one warning", async (t) => {
  t.after(() => delete process.env.TOKPARE_BINARY);
  for (process.env.TOKPARE_BINARY of ["/absent/tokpare", "/bin/sh"]) {
    const onWarning = t.mock.fn();
    const shaper = new Shaper({ onWarning });
    assert.deepEqual([await shaper.text("a", { n: 1 }), await shaper.text("b", { n: 2 })], ['{"n":1}', '{"n":2}']);
    assert.equal(onWarning.mock.callCount(), 1);
  }
});

test("the child neither keeps its parent alive nor outlives it", () => {
  for (const ending of ["", "process.kill(process.pid, 9)"]) {
    const script = `import { Shaper } from "tokpare"; console.log(await new Shaper().count("one")); ${ending}`;
    // This returns only once the child, too, has closed the standard error that it inherits.
    const { stdout, error } = spawnSync(process.execPath, ["--input-type=module", "--eval", script], { timeout: 20_000 });
    assert.deepEqual([String(stdout), error], ["1\n", undefined]);
  }
});
