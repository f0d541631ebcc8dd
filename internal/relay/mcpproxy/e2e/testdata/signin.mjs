// The client that the conformance suite runs: the official one, on stdio, behind a
// proxy that does all of the signing in. Its browser only follows redirects.
//
//   node signin.mjs PEERS TOKPARE URL    the client
//   node signin.mjs PAGE                 the browser
import { mkdtempSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'

const [node, script, peers, tokpare, url] = process.argv
if (!tokpare) {
  await fetch(peers)
  process.exit()
}

const require = createRequire(join(peers, 'package.json'))
const { Client } = require('@modelcontextprotocol/sdk/client/index.js')
const { StdioClientTransport } = require('@modelcontextprotocol/sdk/client/stdio.js')
const given = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}')
const client = new Client({ name: 'conformance', version: '1' })
await client.connect(new StdioClientTransport({
  command: tokpare,
  args: ['proxy', '--no-store', '--url', url, '--login', '--client-id', given.client_id ?? 'https://conformance-test.local/client-metadata.json'],
  env: { HOME: mkdtempSync(join(process.env.HOME, 'user')), BROWSER: `${node} ${script}`, TOKPARE_CLIENT_SECRET: given.client_secret ?? '' },
}))
try {
  await client.listTools()
  await client.callTool({ name: 'test-tool', arguments: {} })
} finally {
  await client.close()
}
