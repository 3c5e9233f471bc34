const { existsSync, readdirSync } = require("node:fs");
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
  hasStopped = false;
  lacking = new Set();

  printsToStdio() {
    return false;
  }

  onBegin(_config, suite) {
    this.lacking = new Set(suite.allTests().flatMap((test) => lackingBrowser(test) ?? []));
    this.tests = suite.allTests().filter((test) => !lackingBrowser(test));
    this.unfinished = new Set(this.tests);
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
    if (this.hasStopped) return;
    // Each test of a browser that is not here would start a worker and fail, and do so again for each retry.
    if (lackingBrowser(test)) return this.unfinished.size === 0 && this.stop();
    if (status === test.expectedStatus || retry === test.retries) this.unfinished.delete(test);
    if (status === "passed") this.hasPassed ||= !this.setUps.has(test.parent.project()?.name);
    else if (test.outcome() === "unexpected" && retry === test.retries) this.failures.push(test);
    if (this.hasPassed || isPartial() || this.failures.length < MOST_FAILURES_BEFORE_A_PASS) return;
    if (this.tests.every(({ results }) => results.length > 0)) return;
    this.hasGivenUp = true;
    this.stop();
  }

  /** As at Ctrl-C, Playwright stops its workers and its server, and then calls onEnd. */
  stop() {
    this.hasStopped = true;
    process.kill(process.pid, "SIGINT");
  }

  onEnd() {
    if (this.hasGivenUp) this.sendGivingUp();
    else this.sendResults();
    for (const browser of this.lacking) {
      const error = { message: `Error: Its tests need "playwright install ${browser}".` };
      send({ type: "fault", name: `There is no ${browser} here`, error });
    }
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

/** The browser of a test's project, if Holdpoint has none to give it. A project may bring its own. */
function lackingBrowser(test) {
  const { browserName, defaultBrowserType, channel, launchOptions, connectOptions } = test.parent.project()?.use ?? {};
  const browser = browserName ?? defaultBrowserType ?? "chromium";
  const folder = process.env.PLAYWRIGHT_BROWSERS_PATH;
  if (browser === "chromium" || !existsSync(folder ?? "") || channel || launchOptions?.executablePath || connectOptions)
    return undefined;
  return readdirSync(folder).some((name) => name.startsWith(browser)) ? undefined : browser;
}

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
