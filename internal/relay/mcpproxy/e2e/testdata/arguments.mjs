// Makes arguments from a JSON Schema: mostly valid ones, and some with a fault.
// The same seed gives the same arguments.

const ANY = [null, true, 0, -1, 1.5, 1e6, "", "text", [], [1], ["a"], {}, { stray: 1 }];
const FORMATS = {
  uuid: "3f2b8c1e-7a4d-4e9b-b6c5-0d1e2f3a4b5c",
  uri: "https://example.com/a",
  date: "2025-03-14",
  "date-time": "2025-03-14T09:30:00Z",
};

// generator returns a function of the chance that each value is wrong.
export function generator(root, seed = 1) {
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const pick = (list) => list[Math.floor(random() * list.length)];
  const follow = (pointer) => pointer.split("/").slice(1).reduce((at, step) => at[step], root);

  function make(schema, slip, depth) {
    if (typeof schema !== "object" || depth > 12 || random() < slip) return pick(ANY);
    const inner = (part) => make(part, slip, depth + 1);
    const branches = schema.anyOf ?? schema.oneOf ?? schema.allOf;
    if (schema.$ref) return inner(follow(schema.$ref));
    if ("const" in schema) return schema.const;
    if (schema.enum) return pick(schema.enum);
    if (branches && !schema.properties) return inner(pick(branches));
    switch (pick([schema.type].flat())) {
      case "object": {
        const object = {};
        for (const [name, part] of Object.entries(schema.properties ?? {})) {
          if (random() < (schema.required?.includes(name) ? 1 - slip : 0.5)) object[name] = inner(part);
        }
        if (random() < slip) object.stray = inner(schema.additionalProperties);
        return object;
      }
      case "array":
        return Array.from({ length: pick([schema.minItems ?? 0, 1, 2]) }, (_, i) => inner(schema.prefixItems?.[i] ?? schema.items));
      case "string":
        return FORMATS[schema.format] ?? pick(["A1", "a".repeat(schema.minLength ?? 1), String(schema.default ?? "b")]);
      case "integer":
      case "number":
        return pick([schema.minimum ?? 1, schema.maximum ?? 2]) + (random() < slip ? pick([-1, 1]) : 0);
      case "boolean":
        return random() < 0.5;
      case "null":
        return null;
      default:
        return pick(ANY);
    }
  }
  return (slip) => make(root, slip, 0);
}
