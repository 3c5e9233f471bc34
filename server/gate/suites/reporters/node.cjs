const { resolve } = require("node:path");
const { fileURLToPath } = require("node:url");
const { send, show } = require("./channel.cjs");

const MAX_STDERR = 8000;

// eslint-disable-next-line require-yield -- node:test takes a generator, though this one prints nothing.
module.exports = async function* report(events) {
  const names = [];
  const stderr = new Map();
  for await (const { type, data } of events) {
    const file = data?.file?.startsWith("file:") ? fileURLToPath(data.file) : data?.file && resolve(data.file);
    if (type === "test:start") names.splice(data.nesting, Infinity, data.name);
    if (type === "test:stderr") stderr.set(file, `${stderr.get(file) ?? ""}${data.message}`.slice(-MAX_STDERR));
    if (type !== "test:pass" && type !== "test:fail") continue;

    const { error, type: kind } = data.details;
    const name = [...names.slice(0, data.nesting), data.name].join(" > ");
    const failed = type === "test:fail" && error?.failureType !== "subtestsFailed";
    if (data.nesting === 0 && resolve(data.name) === file) {
      // A file stands in as a test of its own when it has none, or when its process fails.
      const message =
        stderr.get(file) || `The file's process ended with ${error?.signal ?? `code ${error?.exitCode}`}.`;
      if (failed) send({ type: "fault", file, name: "", error: { message, stack: message } });
    } else if (kind === "suite") {
      if (failed && !data.todo) send({ type: "fault", file, name, error: describe(error) });
    } else if (data.skip || data.todo) {
      send({ type: "test", file, name, status: "skipped" });
    } else {
      // A test that failed only through its subtests is no failure of its own.
      send({
        type: "test",
        file,
        name,
        status: failed ? "failed" : "passed",
        error: failed ? describe(error) : undefined,
      });
      // node:test has no flag for this.
      if (failed && process.env.HOLDPOINT_TEST_BAIL) process.exit(1);
    }
  }
  send({ type: "end", coverage: process.execArgv.includes("--experimental-test-coverage") });
};

function describe(wrapper) {
  const error = wrapper.cause ?? wrapper;
  const compared = ["strictEqual", "deepStrictEqual", "deepEqual", "=="].includes(error.operator);
  return {
    name: error.code === "ERR_ASSERTION" ? "AssertionError" : String(error.name),
    message: String(error.message ?? error),
    stack: error.stack,
    ...(compared ? { expected: show(error.expected), actual: show(error.actual) } : {}),
  };
}
