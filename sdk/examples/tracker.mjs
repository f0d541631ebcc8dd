// The tools that the JavaScript examples share. They know nothing of tokpare.
import { z } from "zod";

export const issues = Array.from({ length: 300 }, (_, i) => i + 1).map((n) => ({
  number: n,
  title: `Crash ${n * n}`,
  state: n % 3 ? "open" : "closed",
}));

const files = new Map([["form.json", JSON.stringify(issues.slice(0, 20), null, 2)]]);

/** @type {Record<string, {description: string, inputSchema: z.ZodObject, execute: (input: any) => unknown}>} */
export const tools = {
  list_issues: {
    description: "List every issue.",
    inputSchema: z.strictObject({}),
    execute: () => issues,
  },
  search_issues: {
    description: "Find issues by title. Case matters, and closed issues are found too.",
    inputSchema: z.object({ words: z.string() }),
    execute: ({ words }) => issues.filter((issue) => issue.title.includes(words)),
  },
  attachment: {
    description: "Get what is attached to an issue.",
    inputSchema: z.object({ path: z.string() }),
    execute: ({ path }) => files.get(path),
  },
  template: {
    description: "Read the file that new issues start from.",
    inputSchema: z.object({}),
    execute: () => files.get("form.json"),
  },
  delete_issue: {
    description: "Delete an issue for good.",
    inputSchema: z.object({ number: z.int() }),
    execute: ({ number }) => ({ deleted: issues.splice(number - 1, 1) }),
  },
};

/**
 * Puts the tools on an MCP server.
 * @template {{registerTool: Function}} Server
 * @param {Server} server
 */
export function withTools(server) {
  for (const [name, { execute, ...definition }] of Object.entries(tools)) {
    server.registerTool(name, definition, (/** @type {unknown} */ input) => {
      const output = execute(input);
      return { content: [{ type: "text", text: typeof output === "string" ? output : JSON.stringify(output) }] };
    });
  }
  return server;
}
