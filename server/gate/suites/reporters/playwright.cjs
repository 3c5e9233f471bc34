const { stripVTControlCharacters } = require("node:util");
const { isPartial, send } = require("./channel.cjs");

const STATUS = { expected: "passed", flaky: "passed", unexpected: "failed" };

/** Where the app lacks a service, each test waits out its time limit, and hundreds of them would take hours. */
const MOST_FAILURES_BEFORE_A_PASS = 5;

module.exports = class HoldpointReporter {
  errors = [];
  failures = [];
  ofServer = "";
  hasPassed = false;
  hasGivenUp = false;

  printsToStdio() {
    return false;
  }

  onBegin(_config, suite) {
    this.tests = suite.allTests();
    // A project that others depend on only sets up, as by signing in.
    const projects = suite.suites.map((each) => each.project());
    this.setUps = new Set(projects.flatMap((project) => project?.dependencies ?? []));
  }

  onError(error) {
    this.errors.push(error);
  }

  onStdErr(chunk, test) {
    if (!test) this.ofServer = (this.ofServer + chunk).slice(-4000);
  }

  onTestEnd(test, { status, retry }) {
    if (this.hasGivenUp) return;
    if (status === "passed") this.hasPassed ||= !this.setUps.has(test.parent.project()?.name);
    else if (test.outcome() === "unexpected" && retry === test.retries) this.failures.push(test);
    if (this.hasPassed || isPartial() || this.failures.length < MOST_FAILURES_BEFORE_A_PASS) return;
    if (this.tests.every(({ results }) => results.length > 0)) return;
    this.hasGivenUp = true;
    // As at Ctrl-C, Playwright stops its workers and its server, and then calls onEnd.
    process.kill(process.pid, "SIGINT");
  }

  onEnd() {
    if (this.hasGivenUp) this.sendGivingUp();
    else this.sendResults();
    send({ type: "end", coverage: false });
  }

  /** Which tests came first differs from run to run, so they count as one failure. */
  sendGivingUp() {
    const first = this.tests.find((test) => this.failures.includes(test));
    const { message, stack } = describe(first.results.at(-1).error);
    const name = `None of the first ${MOST_FAILURES_BEFORE_A_PASS} browser tests passed, so the others did not run`;
    send({ type: "fault", name, error: { message: `Error: "${first.title}" failed with ${message}`, stack } });
  }

  sendResults() {
    for (const test of this.tests ?? []) {
      // The path starts with the root, the project and the file.
      const [, project, , ...names] = test.titlePath();
      const status = STATUS[test.outcome()] ?? "skipped";
      const error = status === "failed" ? describe(test.results.at(-1)?.error) : undefined;
      const retried = test.outcome() === "flaky" || undefined;
      const file = fileOf(test);
      send({ type: "test", file, project: project || undefined, name: names.join(" > "), status, error, retried });
    }
    for (const file of new Set(this.tests?.map(fileOf))) send({ type: "file", file });
    // One file that doesn't load stops them all, so such an error is no one file's.
    for (const error of this.errors.map(describe)) {
      const [summary] = error.message.split("\n");
      if (summary.includes("webServer")) error.message += `\n${whyNotStarted(this.ofServer)}`;
      send({ type: "fault", name: `Playwright stopped: ${summary}`, error });
    }
  }
};

/** A test's own location is that of the helper which declares it, if one does. */
function fileOf(test) {
  const suites = [];
  for (let suite = test.parent; suite; suite = suite.parent) suites.unshift(suite);
  return (suites[2] ?? test).location.file;
}

/** Playwright's own error says only that the server ended. */
function whyNotStarted(output) {
  const lines = stripVTControlCharacters(output).replaceAll("[WebServer] ", "").split("\n");
  return lines
    .filter((line) => /\w/.test(line) && !/^\s+at /.test(line))
    .slice(-10)
    .join("\n");
}

function describe(error) {
  const text = error?.message ?? error?.value ?? "It passed, though it is marked as failing.";
  // The log of calls tells how often Playwright tried, which differs each time.
  const [message] = stripVTControlCharacters(text).split(/\n+Call log:/);
  return { message, stack: error?.stack && stripVTControlCharacters(error.stack) };
}
