// The server's side of the playground. These types mirror measure.go.

/**
 * @typedef {{text: string, tone: string}} Change
 * @typedef {{pieces?: string[], joined?: Record<number, number>, tokens: number}} Preview
 * @typedef {{id: string, tokens: number, whole: number, change: Change, caveat: string, skipped: string, preview: Preview}} FormatCost
 * @typedef {{path: string, tokens: number, share: number, parts?: Field[]}} Field
 * @typedef {{message: string, line: number, column: number}} Problem
 * @typedef {{before: string, after: string, whole: boolean}} Excerpt
 * @typedef {{excerpt?: Excerpt, problem?: Problem, measurement?: Measurement}} Answer
 *
 * @typedef {object} Measurement
 * @property {string} best
 * @property {string} verdict
 * @property {string} about
 * @property {string[]} [warnings]
 * @property {number} before
 * @property {number} after
 * @property {Change} change
 * @property {string} [cut_change]
 * @property {number} records
 * @property {number} records_kept
 * @property {FormatCost[]} formats
 * @property {Field[]} [fields]
 * @property {string} policy
 * @property {string} command
 */

const unreachable = "The server does not answer. Is tokpare serve still running? Your text is still here.";

/**
 * @param {string} message
 * @returns {Answer}
 */
export function failure(message) {
  return { problem: { message, line: 0, column: 0 } };
}

/**
 * Never rejects: whatever goes wrong is the answer's problem.
 * @param {Blob} body
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
export async function measure(body, query, signal) {
  try {
    const response = await fetch(`/app/measure?${query}`, { method: "POST", body, signal });
    return response.ok ? await response.json() : failure(await response.text());
  } catch {
    return failure(unreachable);
  }
}

/**
 * @param {string} name
 * @returns {Promise<File>}
 */
export async function example(name) {
  const response = await fetch(`/app/examples/${name}`).catch(() => Promise.reject(new Error(unreachable)));
  return new File([await response.blob()], name);
}
