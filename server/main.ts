#!/usr/bin/env node
import { EXIT } from "./cli/exit-codes";
import { runProgram } from "./cli/program";

if (process.platform === "win32") {
  console.error('Holdpoint does not run on Windows itself: install WSL 2 with "wsl --install", and run it there.');
  process.exit(EXIT.refused);
}

const exitCode = await runProgram(process.argv.slice(2), process.env);
// Exiting at once would cut off what a pipe has not yet taken.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write("", resolve))),
);
process.exit(exitCode);
