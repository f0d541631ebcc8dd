// An adapter for the Vercel AI SDK. types/ai.d.ts documents it.
import { asSchema, jsonSchema } from "ai";
import { automaticShaper, ownAnswer } from "./shaper.js";

/**
 * @import { Tool } from "ai"
 * @import { Call, Definition, Shaper } from "../types/index.js"
 * @typedef {Awaited<ReturnType<NonNullable<Tool["toModelOutput"]>>>} ModelOutput
 */

/** @type {typeof import("../types/ai.js").shapeTools} */
export async function shapeTools(tools, shaper = automaticShaper(), call = {}) {
  /** @type {Map<string, Definition>} */
  const originals = new Map();
  for (const [name, tool] of Object.entries(tools)) {
    if (tool.type === "provider") continue; // the provider defines it, and expects its own form of result
    const description = typeof tool.description === "string" ? tool.description : undefined;
    originals.set(name, { name, description, inputSchema: await asSchema(tool.inputSchema).jsonSchema });
  }
  const definitions = new Map((await shaper.tools([...originals.values()], call)).map((d) => [d.name, d]));
  /** @type {Record<string, Tool>} */
  const shaped = {};
  for (const name of new Set([...Object.keys(tools), ...definitions.keys()])) {
    const [original, definition] = [originals.get(name), definitions.get(name)];
    if (original && definition) shaped[name] = shapedTool(shaper, call, tools[name], original, definition);
    else if (definition) shaped[name] = ownTool(shaper, call, definition);
    else if (!original) shaped[name] = tools[name];
  }
  return /** @type {typeof tools} */ (shaped);
}

/**
 * @param {Shaper} shaper
 * @param {Call} call
 * @param {Definition} definition
 * @returns {Tool}
 */
function ownTool(shaper, call, { name, description, inputSchema }) {
  return {
    description,
    inputSchema: jsonSchema(inputSchema),
    async execute(input, { toolCallId }) {
      const interception = await shaper.intercept(name, { ...call, arguments: input, id: toolCallId });
      if (interception.isError) throw new Error(interception.answer);
      return ownAnswer(interception);
    },
  };
}

/**
 * @param {Shaper} shaper
 * @param {Call} call
 * @param {Tool} tool
 * @param {Definition} original
 * @param {Definition} definition
 * @returns {Tool}
 */
function shapedTool(shaper, call, tool, original, definition) {
  const { name, description } = original;
  const schema = tool.strict ? original.inputSchema : definition.inputSchema; // a provider enforces a strict one
  // An argument that the policy added stays in the input, where toModelOutput finds it, but the tool never sees it.
  const added = Object.keys(schema.properties ?? {}).filter((key) => !(key in (original.inputSchema.properties ?? {})));
  /** @type {(input: any, isAdded: boolean) => any} */
  const only = (input, isAdded) => Object.fromEntries(Object.entries(input).filter(([key]) => added.includes(key) === isAdded));
  const { execute } = tool;
  const validate = asSchema(tool.inputSchema).validate ?? ((value) => ({ success: true, value }));
  return /** @type {Tool} */ ({
    ...tool,
    description: description === undefined ? tool.description : definition.description,
    inputSchema: jsonSchema(schema, {
      async validate(/** @type {any} */ input) {
        const { answer, arguments: forwarded } = await shaper.intercept(name, { ...call, arguments: input });
        if (answer !== undefined) return { success: false, error: new Error(answer) };
        const verdict = await validate(forwarded ?? input);
        return verdict.success && forwarded ? { ...verdict, value: { ...verdict.value, ...only(input, true) } } : verdict;
      },
    }),
    execute: execute && added.length > 0 ? (input, options) => execute.call(tool, only(input, false), options) : execute,
    async toModelOutput(options) {
      const output = (await tool.toModelOutput?.(options)) ?? { type: "json", value: options.output };
      return shapeOutput(shaper, name, output, { ...call, arguments: options.input, description, id: options.toolCallId });
    },
  });
}

/**
 * @param {Shaper} shaper
 * @param {string} name
 * @param {ModelOutput} output
 * @param {Call} call
 * @returns {Promise<ModelOutput>}
 */
async function shapeOutput(shaper, name, output, call) {
  if (output.type === "text" || output.type === "json") {
    return { ...output, type: "text", value: await shaper.text(name, output.value, call) };
  }
  if (output.type !== "content") return output;
  // Media stays behind. Each block says which part it stands for, and shaping keeps such members.
  const parts = output.value;
  const blocks = parts.map((part, at) => (part.type === "text" ? { type: "text", text: part.text, at } : { type: "other", at }));
  const { content } = await shaper.result(name, { content: blocks }, call);
  const value = content.map(({ text, at }) => (text === undefined ? parts[at] : { ...parts[at], type: "text", text }));
  return { ...output, value: /** @type {typeof parts} */ (value) };
}
