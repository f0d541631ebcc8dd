export { DecodeError, PolicyError, Refusal, TokpareError } from "./errors.js";
export { Shaper } from "./shaper.js";
