// What the examples, which TestPeerAdapters runs, do not reach.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, InMemoryTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import { tool } from "ai";
import { Shaper } from "tokpare";
import { shapeTools } from "tokpare/ai";
import { shapeClient, shapeServer } from "tokpare/mcp";
import { z } from "zod";
import { capped, handleIn, rows } from "./fixtures.mjs";

const policy = { ...capped, tools: { find: { definition: "brief" } } };
const about = { name: "test", version: "1" };

function newServer() {
  const server = new McpServer(about);
  const outputSchema = z.strictObject({ rows: z.array(z.object({ id: z.number(), name: z.string() })) });
  server.registerTool("rows", { outputSchema }, () => ({
    content: [{ type: "text", text: JSON.stringify({ rows }) }],
    structuredContent: { rows },
  }));
  server.registerTool("find", { description: "Find. At length." }, () => ({ content: [] }));
  return server;
}

/** @param {Client} client */
async function useHandle(client) {
  /** @type {(name: string, args: Record<string, unknown>) => Promise<string>} */
  const call = async (name, args) =>
    (await client.callTool({ name, arguments: args })).content.map((block) => (block.type === "text" ? block.text : "")).join("\n");
  assert.match(await call("tokpare_describe", { tool: "find" }), /At length/); // before any list
  assert.deepEqual((await client.listTools()).tools.map(({ name }) => name), ["rows", "find", "tokpare_more", "tokpare_describe"]);
  const handle = handleIn(await call("rows", {})); // which the client checks against the listed schema
  assert.equal(await call("tokpare_more", { handle, jq: ".rows | length" }), "500");
  await client.close();
}

test("an MCP client", async () => {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const client = shapeClient(new Client(about), new Shaper({ policy }));
  await Promise.all([newServer().connect(far), client.connect(near)]);
  await useHandle(client);
});

for (const mode of /** @type {const} */ (["legacy", "auto"])) {
  test(`an MCP server that is made for each HTTP request, with a client in ${mode} mode`, async () => {
    const shaper = new Shaper({ policy });
    const handler = createMcpHandler(() => shapeServer(newServer(), shaper));
    const client = new Client(about, { versionNegotiation: { mode } });
    const url = new URL("http://localhost/mcp"); // it is handed the requests, and none is sent
    await client.connect(new StreamableHTTPClientTransport(url, { fetch: (to, init) => handler.fetch(new Request(to, init)) }));
    await useHandle(client);
    await handler.close();
  });
}

test("an AI SDK tool keeps its own output's media, and the program gets the result whole", async () => {
  const image = /** @type {const} */ ({ type: "image-data", data: "AAAA", mediaType: "image/png" });
  const shaper = new Shaper({ policy });
  const original = tool({
    inputSchema: z.object({}),
    execute: () => rows,
    toModelOutput: ({ output }) => ({ type: "content", value: [image, { type: "text", text: JSON.stringify(output) }] }),
  });
  const { chart } = await shapeTools({ chart: original }, shaper);
  assert.equal(chart.execute, original.execute);
  const shown = await chart.toModelOutput?.({ toolCallId: "1", input: {}, output: rows });
  assert.ok(shown?.type === "content");
  assert.equal(shown.value[0], image);
  const text = shown.value.map((part) => (part.type === "text" ? part.text : "")).join("\n");
  assert.equal(await shaper.more({ handle: handleIn(text), jq: "length" }), "500");
});
