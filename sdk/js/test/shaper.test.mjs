import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { DecodeError, PolicyError, Refusal, Shaper } from "tokpare";
import { capped, handleIn, rows } from "./fixtures.mjs";

const shaper = new Shaper();

test("every kind of value is exact", async () => {
  const value = { id: 2n ** 70n, at: new Date(0), tags: new Set(["é😀"]), by: new Map([["a", -1n]]), none: undefined };
  const want = '{"id":1180591620717411303424,"at":"1970-01-01T00:00:00.000Z","tags":["é😀"],"by":{"a":-1}}';
  assert.equal(await shaper.encode(value, "json-compact"), want);
  assert.equal(await shaper.text("t", [new Set([1]), {}]), "[[1],{}]");
});

test("a Map whose keys are no names is a list of pairs", async () => {
  assert.equal(await shaper.encode(new Map([[{ x: 1 }, "a"], [{ x: 2 }, "b"]]), "json-compact"), '[[{"x":1},"a"],[{"x":2},"b"]]');
});

test("a shaped result keeps its numbers", async () => {
  for (const id of [2n ** 64n + 1n, 2 ** 64]) {
    const result = { content: [{ type: "text", text: JSON.stringify(rows) }], structuredContent: { id } };
    const shaped = await shaper.result("t", result);
    assert.notEqual(shaped, result);
    assert.deepEqual(shaped.structuredContent, { id });
  }
});

test("notations round-trip", async () => {
  const value = [{ big: 2n ** 53n + 1n, safe: 2 ** 53 - 1, ratio: 0.1234567890123456, text: 'a "12345678901234567890"' }];
  assert.deepEqual(await shaper.decode(await shaper.encode(value)), value);
  assert.deepEqual(await shaper.decode(await shaper.encode(value, "dense"), "dense"), value);
  assert.equal(await shaper.count("hello world"), 2);
  await assert.rejects(shaper.decode('a: 1\nb: "open'), (e) => e instanceof DecodeError && e.line === 2);
});

test("repair", async () => {
  const schema = { type: "object", properties: { tags: { type: "array", items: { type: "string" } } } };
  const { value, fixes } = await shaper.repair("Here:\n```toon\ntags[2]: a,7\n```", { schema });
  assert.deepEqual([value, fixes[0].kind], [{ tags: ["a", "7"] }, "wrapping"]);
  const refused = shaper.repair("```toon\ntags[3]: a,b\n```", { schema });
  await assert.rejects(refused, (e) => e instanceof Refusal && e.reason === "too_few_items");
});

test("what is not shaped comes back as it was", async () => {
  for (const text of ["", "plain", "half a pair \ud83d", "nul \0 and\r\n"]) assert.equal(await shaper.text("t", text), text);
  const file = JSON.stringify(rows);
  assert.equal(await shaper.text("t", file, { arguments: { path: "rows.json" } }), file);
});

test("a value that JSON cannot hold goes on with one warning", async (t) => {
  const onWarning = t.mock.fn();
  const warned = new Shaper({ onWarning });
  const circle = { name: "loop", self: {} };
  circle.self = circle;
  for (const tool of "abc") assert.match(await warned.text(tool, circle), /loop/);
  assert.equal(onWarning.mock.callCount(), 1);
});

test("a mistake fails at once", () => {
  const policy = `${mkdtempSync("test-")}/policy.yaml`;
  writeFileSync(policy, "version: 1\ndefault:\n  max_tokns: 5\n");
  assert.throws(() => new Shaper({ policy }), (e) => e instanceof PolicyError && /policy\.yaml:3:.*max_tokens/.test(e.message));
  assert.throws(() => new Shaper({ policy: "absent.yaml" }), PolicyError);
  assert.throws(() => new Shaper({ tokenizer: "o200" }), /o200k_base/);
  assert.throws(() => new Shaper(/** @type {any} */ ({ polcy: policy })), /polcy/);
});

test("a handle is for its owner", async () => {
  const owned = new Shaper({ policy: capped });
  const request = { handle: handleIn(await owned.text("t", rows, { owner: "ann" })), jq: "length" };
  assert.equal(await owned.more(request, { owner: "ann" }), "500");
  assert.match(await owned.more(request, { owner: "bob" }), /unknown/);
});

test("calls are recorded", async () => {
  const db = `${mkdtempSync("test-")}/store.db`;
  const recording = new Shaper({ db });
  const calls = ["a", "a", "b"].map((id) => recording.text("list_rows", rows, { id }));
  await Promise.all([recording.close(), ...calls]);
  const [{ tool, calls: count }] = JSON.parse(execFileSync("tokpare", ["report", "--db", db, "--json"], { encoding: "utf8" })).tools;
  assert.deepEqual([tool, count], ["list_rows", 2]);
});
