export const rows = Array.from({ length: 500 }, (_, id) => ({ id, name: `row ${id}` }));

export const capped = { version: 1, default: { format: "dense", max_tokens: 200 } };

/** @param {string} text */
export function handleIn(text) {
  return text.match(/"handle":"(\w+)"/)?.[1] ?? "";
}
