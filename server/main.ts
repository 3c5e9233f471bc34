#!/usr/bin/env node
import { runProgram } from "./cli/program";

const exitCode = await runProgram(process.argv.slice(2), process.env);
// Exiting at once would cut off what a pipe has not yet taken.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write("", resolve))),
);
process.exit(exitCode);
