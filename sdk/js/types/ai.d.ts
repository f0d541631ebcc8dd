import type { ToolSet } from "ai";
import type { Call, Shaper } from "./index.js";

/**
 * Returns the tools to give the Vercel AI SDK in place of these: with shaped definitions, without those that are
 * hidden, and with tokpare's own. The model is shown shaped results, and your program still gets them whole.
 */
export function shapeTools<T extends ToolSet>(tools: T, shaper?: Shaper, call?: Pick<Call, "owner" | "session">): Promise<T>;
