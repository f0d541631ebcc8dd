"use strict";

/** Returns the path of the tokpare binary, which is in an optional package for each platform. */
exports.binaryPath = function () {
  if (process.env.TOKPARE_BINARY) return process.env.TOKPARE_BINARY;
  const name = `@tokpare/${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/tokpare${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    throw new Error(`the package ${name}, which has the binary, is missing; install it, or set TOKPARE_BINARY`);
  }
};
