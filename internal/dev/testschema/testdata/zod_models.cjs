// Prints zod.json: schemas as Zod emits them, one to a line.
const { z } = require("zod");

const point = z.object({ x: z.number(), y: z.number() });
const comment = z.object({
  text: z.string(),
  get replies() {
    return z.array(comment).optional();
  },
});

const models = {
  tasks: z.object({
    tasks: z.array(z.object({ id: z.int(), title: z.string().describe("What to do"), done: z.boolean(), owner: z.string().optional(), due: z.iso.date().nullable() })),
  }),
  account: z.object({ id: z.uuid(), email: z.email(), seen: z.iso.datetime(), address: z.ipv4(), code: z.string().regex(/^[A-Z]{2}-\d{3}$/) }),
  shapes: z.array(
    z.discriminatedUnion("type", [
      z.object({ type: z.literal("circle"), centre: point, size: z.number().positive() }),
      z.object({ type: z.literal("square"), centre: point, size: z.int().min(10).max(250) }),
      z.object({ type: z.literal("path"), points: z.array(point).min(2) }),
    ]),
  ),
  thread: z.object({ comments: z.array(comment) }),
  settings: z.object({ flags: z.record(z.enum(["dark", "beta"]), z.boolean()), limits: z.record(z.string(), z.object({ low: z.number(), high: z.number().nullish() })) }),
  tuple: z.object({ pair: z.tuple([z.string(), z.number()]), open: z.tuple([z.boolean()], z.string()), three: z.array(z.int().nonnegative()).length(3) }),
  mixed: z.array(z.union([z.string(), z.null(), z.array(z.number()), z.object({ note: z.string().optional() })])),
  sentiment: z.enum(["positive", "negative", "not sure"]),
  headline: z.string().min(3).max(40),
  labelled: z.object({ id: z.int().negative() }).catchall(z.string()),
  measures: z.array(z.record(z.string(), z.number())),
};

const lines = Object.entries(models).map(([name, model]) => `"${name}": ${JSON.stringify(z.toJSONSchema(model))}`);
console.log(`{\n${lines.join(",\n")}\n}`);
