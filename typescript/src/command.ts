#!/usr/bin/env node
/** The command `trodden`, which starts this platform's program. */

import { spawn } from "node:child_process";

import { program } from "./program.js";

const path = program();
// The one on the PATH would be this script.
if (path === "trodden") {
  console.error(`error: the package trodden-${process.platform}-${process.arch} is not installed; install it, or set TRODDEN_PROGRAM`);
  process.exit(2);
}
const child = spawn(path, process.argv.slice(2), { stdio: "inherit" });
// A terminal sends Ctrl-C to both processes, and the program must get it only once.
process.on("SIGINT", () => process.stdin.isTTY || child.kill("SIGINT"));
process.on("SIGTERM", () => child.kill("SIGTERM"));
child.on("error", (error) => {
  console.error(`error: ${path} can't be started: ${error.message}`);
  process.exitCode = 2;
});
child.on("exit", (code) => (process.exitCode = code ?? 1));
