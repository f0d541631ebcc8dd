import { openai } from "@ai-sdk/openai";
import { generateText, isStepCount } from "ai";
import { Shaper } from "tokpare";
import { shapeTools } from "tokpare/ai";
import { tools } from "./tracker.mjs";

const { text } = await generateText({
  model: openai("gpt-6.1-sol"),
  tools: await shapeTools(tools, new Shaper({ policy: "policy.yaml" })),
  stopWhen: isStepCount(20),
  prompt: "How many issues are closed?",
});
console.log(text);
