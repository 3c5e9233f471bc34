// These files run inside the repository's test runner, in the sandbox. They are plain JavaScript with no dependency,
// so that every runner can load them as they are. ../report.ts defines the events that they send.
const { appendFileSync, existsSync, readFileSync } = require("node:fs");
const { join } = require("node:path");
const { inspect } = require("node:util");

const MAX_TEXT = 8000;
const folder = process.env.HOLDPOINT_TEST_CHANNEL;

let selection;

/** Written at once, so that what was reported survives a runner that is killed or exits early. */
exports.send = function send(event) {
  const line = JSON.stringify(event, (_key, value) => (typeof value === "string" ? value.slice(0, MAX_TEXT) : value));
  appendFileSync(join(folder, "events"), `${line}\n`);
};

const selected = () => (selection ??= JSON.parse(readFileSync(join(folder, "selection"), "utf8")));

/** Whether this run includes a test file, given its absolute path. */
exports.isSelected = function isSelected(file) {
  const { only, except } = selected();
  return only ? only.includes(file) : !except.includes(file);
};

exports.isPartial = () => "only" in selected();

/** Whether coverage.cjs is to record what each test runs. */
exports.wantsCoverage = () => folder !== undefined && existsSync(join(folder, "coverage"));

exports.show = function show(value) {
  return inspect(value, { depth: 8, sorted: true, breakLength: Infinity });
};
