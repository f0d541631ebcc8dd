// Drives a proxy with the official TypeScript clients, which check each result
// against its tool's output schema.
//
// Usage: client.mjs PEER_DIR SCENARIO (URL | COMMAND...)
import assert from "node:assert/strict";
import { createRequire } from "node:module";

const [peers, scenario, target, ...args] = process.argv.slice(2);
const require = createRequire(`${peers}/`);
const stateless = scenario === "stateless";
const load = (successor, original) =>
  require(stateless ? `@modelcontextprotocol/client${successor}` : `@modelcontextprotocol/sdk/${original}.js`);

const { Client } = load("", "client/index");
const client = new Client(
  { name: "typescript", version: "1" },
  stateless ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : { capabilities: { sampling: {} } },
);
if (!stateless) {
  client.setRequestHandler(load("", "types").CreateMessageRequestSchema, () => ({
    role: "assistant",
    model: "m",
    content: { type: "text", text: "sampled" },
  }));
}

const call = (name, input, options) => client.callTool({ name, arguments: input }, undefined, options);
const text = (result) => result.content.map((block) => block.text).join("\n");
const more = (result, extra) =>
  call("tokpare_more", { ...JSON.parse(result.structuredContent._omitted.match(/\{.*\}/)[0]), ...extra });

const scenarios = {
  async everything() {
    const stop = new AbortController();
    const options = { signal: stop.signal, onprogress: () => stop.abort("progress came") };
    await assert.rejects(call("trigger-long-running-operation", { duration: 1, steps: 10 }, options), /progress came/);
    assert.match(text(await call("trigger-sampling-request", { prompt: "hi" })), /sampled/);
    const image = (await call("get-tiny-image", {})).content.find((block) => block.type === "image");
    assert.match(image.data, /^iVBOR/);
    assert.ok((await call("get-sum", { a: "x" })).isError);
    const weather = await call("get-structured-content", { location: "Chicago" });
    assert.deepEqual(Object.keys(weather.structuredContent), ["temperature", "_omitted"]);
    assert.match(text(await more(weather)), /humidity: \d+/);
  },

  async stateless() {
    const first = await call("orders", { region: "Zürich" });
    assert.deepEqual(first.structuredContent.orders, [{ id: 1 }, { id: 2 }]);
    assert.match(text(await more(first, { fields: ["region"] })), /Zürich/);
    assert.ok((await call("fail", {})).isError);
  },

  async memory() {
    const entities = ["a", "b", "c"].map((name) => ({ name, entityType: "letter", observations: [`${name} is seen`] }));
    assert.deepEqual((await call("create_entities", { entities })).structuredContent, { entities });
    const graph = await call("read_graph", {});
    assert.match(text(graph), /^entities\[2\]\{name,entityType\}:/);
    assert.equal(graph.structuredContent.entities.length, 2);
    assert.match(text(await more(graph, { fields: ["observations"] })), /c is seen/);
    const found = await call("search_nodes", { query: "b is" });
    assert.equal(found.structuredContent, undefined);
    assert.match(text(found), /b is seen/);
  },

  async filesystem() {
    const dir = args.at(-1);
    const tree = await call("directory_tree", { path: dir, fields: ["name"] });
    assert.deepEqual(JSON.parse(tree.structuredContent.content), [{ name: "a.json" }, { name: "b.txt" }]);
    assert.equal(text(await call("read_text_file", { path: `${dir}/a.json` })), "[2]{n}:\n  9007199254740993\n  2");
    assert.equal(text(await call("read_text_file", { path: `${dir}/b.txt` })), "prose");
  },
};

await client.connect(
  target.startsWith("http")
    ? new (load("", "client/streamableHttp").StreamableHTTPClientTransport)(new URL(target))
    : new (load("/stdio", "client/stdio").StdioClientTransport)({ command: target, args }),
);
try {
  assert.equal((await client.listTools()).tools.at(-1).name, "tokpare_more");
  await scenarios[scenario]();
} finally {
  await client.close();
}
