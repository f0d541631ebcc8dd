#!/usr/bin/env node
// Runs this platform's binary as if it had been started in our place: with the
// same standard streams, the signals that we get, and its exit status as ours.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { binaryPath } = require("../lib/binary.cjs");

/** @param {Error} error */
function fail(error) {
  console.error(`tokpare: ${error.message}`);
  return process.exit(1);
}

function start() {
  try {
    return spawn(binaryPath(), process.argv.slice(2), { stdio: "inherit" });
  } catch (error) {
    return fail(/** @type {Error} */ (error));
  }
}

/** @type {NodeJS.Signals[]} */
const signals = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

/** @param {NodeJS.Signals} signal */
function forward(signal) {
  // A Windows console has already sent Ctrl-C to the child, and kill() there cannot be caught.
  if (process.platform !== "win32") child.kill(signal);
}

for (const signal of signals) process.on(signal, forward);

const child = start();

child.on("error", fail);

child.on("exit", (code, signal) => {
  if (signal === null) process.exit(code);
  // Die of the same signal. The status is for one that Node ignores.
  process.exitCode = 128 + constants.signals[signal];
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
