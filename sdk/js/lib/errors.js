export class TokpareError extends Error {
  name = "TokpareError";
}

export class PolicyError extends TokpareError {
  name = "PolicyError";
}

export class DecodeError extends TokpareError {
  name = "DecodeError";
}

export class Refusal extends DecodeError {
  name = "Refusal";
}

/** @type {Record<string, typeof TokpareError>} */
const kinds = { policy: PolicyError, syntax: DecodeError, refusal: Refusal };

/**
 * Returns the exception for a reply that reports a failure.
 * @param {import("./child.js").Head} head
 */
export function errorOf({ kind, error, detail }) {
  return Object.assign(new (kinds[kind] ?? TokpareError)(), detail, { message: error });
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
