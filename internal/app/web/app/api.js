// The server's side of the playground. These types mirror measure.go and shaped.go.

/**
 * @typedef {{text: string, tone: string}} Change
 * @typedef {{pieces?: string[], joined?: Record<number, number>, tokens: number}} Preview
 * @typedef {{id: string, tokens: number, whole: number, change: Change, price: string, caveat: string, skipped: string, preview: Preview}} FormatCost
 * @typedef {{path: string, tokens: number, share: number, parts?: Field[]}} Field
 * @typedef {{message: string, line: number, column: number}} Problem
 * @typedef {{body: Blob, query: URLSearchParams}} Question
 * @typedef {{excerpt?: Excerpt, problem?: Problem, measurement?: Measurement, shaped?: Shaped, file?: string, tokenizer?: string, price_note?: string}} Answer
 *
 * @typedef {object} Excerpt
 * @property {string} before
 * @property {string} after
 * @property {boolean} whole
 * @property {number} start
 * @property {number} end
 * @property {boolean} decoded
 * @property {boolean} editable
 * @property {Blob} [text] that it is a part of, which the page adds
 *
 * @typedef {object} Shaped
 * @property {number} before
 * @property {number} after
 * @property {Change} change
 * @property {string} price_before
 * @property {string} price_after
 * @property {Preview} preview
 * @property {string[]} [warnings]
 * @property {string} failure
 * @property {string} command
 *
 * @typedef {object} Measurement
 * @property {string} best
 * @property {string} verdict
 * @property {string} about
 * @property {string[]} [warnings]
 * @property {number} before
 * @property {number} after
 * @property {Change} change
 * @property {string} price_before
 * @property {string} price_after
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
 * @param {string} address
 * @param {RequestInit} [options]
 */
async function request(address, options) {
  const response = await fetch(address, options).catch(() => Promise.reject(new Error(unreachable)));
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/**
 * Never rejects: whatever goes wrong is the answer's problem.
 * @param {Question} question
 * @param {boolean} needsText for its excerpt, even if there is no fault to go to
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
export async function measure(question, needsText, signal) {
  try {
    /** @type {Answer} */
    const answer = await (await request(`/app/measure?${question.query}`, { method: "POST", body: question.body, signal })).json();
    const { excerpt, problem } = answer;
    if (excerpt && !excerpt.whole && (needsText || problem)) {
      excerpt.text = excerpt.decoded && excerpt.editable ? await whole("decoded", question) : question.body;
    }
    return answer;
  } catch (error) {
    return failure(/** @type {Error} */ (error).message);
  }
}

/**
 * Returns all of a text that an answer has the start of.
 * @param {"encoding" | "shaped" | "decoded"} text
 * @param {Question} question
 */
export async function whole(text, { body, query }, format = "") {
  return (await request(`/app/${text}?${query}&${new URLSearchParams({ format })}`, { method: "POST", body })).blob();
}

/** @param {string} name */
export async function example(name) {
  return (await request(`/app/examples/${name}`)).blob();
}
