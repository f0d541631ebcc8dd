// JSON with every digit. Not every Node.js has JSON.rawJSON, so a big integer
// crosses JSON.stringify and JSON.parse as a marked string.
import { randomUUID } from "node:crypto";

const mark = randomUUID();
const marked = new RegExp(`"${mark}(-?\\d+)"`, "g");

/**
 * JSON.stringify alone refuses a BigInt, and writes a Map or a Set as {}.
 * @param {string} _
 * @param {unknown} value
 */
function replacer(_, value) {
  if (typeof value !== "object") return typeof value === "bigint" ? mark + value : value;
  if (value instanceof Map) {
    const object = Object.fromEntries(value);
    const keepsKeys = Object.keys(object).length === value.size && [...value.keys()].every((key) => Object(key) !== key);
    return keepsKeys ? object : [...value];
  }
  return value instanceof Set ? [...value] : value;
}

/** @param {unknown} value */
export function stringify(value) {
  try {
    // A replacer takes several times as long, and most values have no need of one.
    const plain = JSON.stringify(value) ?? "null";
    if (!plain.includes("{}")) return plain;
  } catch {
    // It has a BigInt, or it fails again below.
  }
  const text = JSON.stringify(value, replacer);
  return text.includes(mark) ? text.replace(marked, "$1") : text;
}

const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** @param {string} token */
function isUnsafeInteger(token) {
  return /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
}

/**
 * Gives a BigInt for an integer that a number might round.
 * @param {string} text
 */
export function parse(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(
    text.replace(stringOrNumber, (token) => (isUnsafeInteger(token) ? `"${mark}${token}"` : token)),
    (_, value) => (typeof value === "string" && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value),
  );
}

/**
 * Reads what became of a value. It gives a BigInt only if the value had one, since
 * a framework's own JSON.stringify would refuse it.
 * @param {string} text
 * @param {unknown} original
 */
export function parseLike(text, original) {
  const hadBigInt = /\d{16}/.test(text) && JSON.stringify(original ?? null, replacer).includes(mark);
  return hadBigInt ? parse(text) : JSON.parse(text);
}
