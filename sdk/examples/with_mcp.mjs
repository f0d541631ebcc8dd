import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { Shaper } from "tokpare";
import { shapeServer } from "tokpare/mcp";
import { withTools } from "./tracker.mjs";

const shaper = new Shaper({ policy: "policy.yaml" }); // one for all connections
serveStdio(() => shapeServer(withTools(new McpServer({ name: "tracker", version: "1.0.0" })), shaper));
