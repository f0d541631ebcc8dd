// Checks tool definitions with the official TypeScript client, and with Ajv.
//
// Usage: definitions.mjs PEERS_DIR list COMMAND...      prints a server's tools
//        definitions.mjs PEERS_DIR agree KEEP TRIM BRIEF  compares three saved lists
//        definitions.mjs PEERS_DIR recover COMMAND...   calls server-memory from a cached list
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

import { generator } from "./arguments.mjs";

const [peers, scenario, ...rest] = process.argv.slice(2);
const load = (peer, name) => createRequire(`${peers}/${peer}/`)(name);

async function withClient(work) {
  const { Client } = load("mcp", "@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = load("mcp", "@modelcontextprotocol/sdk/client/stdio.js");
  const client = new Client({ name: "typescript", version: "1" });
  await client.connect(new StdioClientTransport({ command: rest[0], args: rest.slice(1), env: process.env, cwd: process.env.HOME }));
  try {
    await work(client);
  } finally {
    await client.close();
  }
}

const [draft7, latest] = ["ajv", "ajv/dist/2020"].map((name) =>
  load("servers", "ajv-formats")(new (load("servers", name))({ strict: false, logger: false, code: { optimize: false } })),
);

const compiled = new Map();

// A schema that names no dialect is read in either, depending on the client.
function validators(schema) {
  const dialects = schema.$schema ? [schema.$schema.includes("draft-07") ? draft7 : latest] : [latest, draft7];
  const text = JSON.stringify(schema);
  if (!compiled.has(text)) compiled.set(text, dialects.map((ajv) => ajv.compile(schema)));
  return compiled.get(text);
}

const scenarios = {
  list: () => withClient(async (client) => console.log(JSON.stringify(await client.listTools()))),

  agree() {
    const [keep, trim, brief] = rest.map((file) => JSON.parse(readFileSync(file)).tools);
    const counts = { valid: 0, invalid: 0 };
    keep.forEach(({ name, inputSchema }, i) => {
      const [original, trimmed] = [inputSchema, trim[i].inputSchema].map(validators);
      const [outline] = validators(brief[i].inputSchema);
      const make = generator(inputSchema);
      for (let n = 0; n < 300; n++) {
        const input = make([0, 0.05, 0.25][n % 3]);
        const about = `${name} ${JSON.stringify(input)}`;
        trimmed.forEach((check, j) => assert.equal(check(input), (original[j] ?? original[0])(input), about));
        const valid = original[0](input);
        assert.ok(!valid || outline(input), `brief refuses ${about}`);
        counts[valid ? "valid" : "invalid"]++;
      }
    });
    assert.ok(Math.min(counts.valid, counts.invalid) > 30 * keep.length, JSON.stringify(counts));
    console.log(`${counts.valid} valid and ${counts.invalid} invalid arguments`);
  },

  recover: () =>
    withClient(async (client) => {
      const refused = await client.callTool({ name: "create_entities", arguments: {} });
      assert.ok(refused.isError);
      const { text } = refused.content[0];
      const { inputSchema } = JSON.parse(text.slice(text.indexOf("{")));
      const second = await client.callTool({ name: "create_entities", arguments: generator(inputSchema)(0) });
      assert.ok(!second.isError, JSON.stringify(second));
    }),
};

await scenarios[scenario]();
