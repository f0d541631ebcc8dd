import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { Shaper } from "tokpare";
import { shapeServer } from "tokpare/mcp";
import { withTools } from "./tracker.mjs";

const server = withTools(new McpServer({ name: "tracker", version: "1.0.0" }));
await shapeServer(server, new Shaper({ policy: "policy.yaml" })).connect(new StdioServerTransport());
