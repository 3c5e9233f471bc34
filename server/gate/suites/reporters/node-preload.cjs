// Loaded by `node --test` itself and by the process that it starts for each test file.
const { statSync } = require("node:fs");
const { resolve } = require("node:path");
const { isMainThread } = require("node:worker_threads");
const { isSelected, send, wantsCoverage } = require("./channel.cjs");

/** Saves starting a process for each file that the shell listed and this run leaves out. */
function narrowArguments() {
  const given = process.argv.slice(1);
  const kept = given.filter(
    (path) => !statSync(path, { throwIfNoEntry: false })?.isFile() || isSelected(resolve(path)),
  );
  // With no argument left Node would search for tests, so one stays, to be left out by its own process.
  process.argv.splice(1, Infinity, ...(kept.length > 0 ? kept : given.slice(0, 1)));
}

function watchTestFile(file) {
  if (!isSelected(file)) process.exit(0);
  // A process that a test forks inherits this preload, and is no test file.
  process.env.HOLDPOINT_TEST_FILE = file;
  if (wantsCoverage()) require("./coverage.cjs").followNode(file);
  let ranToTheEnd = process.execArgv.includes("--test-force-exit");
  process.once("beforeExit", () => (ranToTheEnd = true));
  process.once("exit", (code) => {
    // node:test would count this file as passed, whatever tests it had left.
    if (code === 0 && !ranToTheEnd) {
      send({ type: "fault", file, name: "", error: { message: "process.exit(0) was called before the tests ended." } });
    }
    send({ type: "file", file });
  });
}

if (isMainThread && !process.env.HOLDPOINT_TEST_FILE) {
  if (process.env.NODE_TEST_CONTEXT) watchTestFile(resolve(process.argv[1]));
  else narrowArguments();
}
