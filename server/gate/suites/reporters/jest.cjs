const { send, show, wantsCoverage } = require("./channel.cjs");

const STATUS = { passed: "passed", failed: "failed" };

module.exports = class HoldpointReporter {
  constructor(config) {
    this.coverage = Boolean(config.collectCoverage);
  }

  /** A flag would replace the project's own set-up files. The first one has V8 count before any of those loads code. */
  onTestStart({ context: { config } }) {
    const first = require.resolve("./coverage.cjs");
    if (!wantsCoverage() || config.setupFiles.includes(first)) return;
    config.setupFiles.unshift(first);
    config.setupFilesAfterEnv.unshift(require.resolve("./jest-coverage.cjs"));
  }

  onTestResult(_test, { testFilePath: file, displayName, testExecError, failureMessage, testResults }) {
    const project = displayName?.name;
    if (testExecError) {
      const message = testExecError.message || failureMessage || "The file failed to run.";
      send({ type: "fault", file, project, name: "", error: { message, stack: failureMessage ?? undefined } });
    }
    for (const test of testResults) {
      const status = STATUS[test.status] ?? "skipped";
      const name = [...test.ancestorTitles, test.title].join(" > ");
      const error = status === "failed" ? describe(test) : undefined;
      const retried = (status === "passed" && test.invocations > 1) || undefined;
      send({ type: "test", file, project, name, status, error, retried });
    }
    send({ type: "file", file });
  }

  onRunComplete() {
    send({ type: "end", coverage: this.coverage });
  }
};

function describe({ failureMessages: [text = ""], failureDetails }) {
  const matcher = failureDetails?.[0]?.matcherResult;
  // A matcher that passed was negated, and then its `expected` is what was not expected.
  const compared = matcher?.pass === false && ("expected" in matcher || "actual" in matcher);
  return {
    name: matcher ? "AssertionError" : /^\w*Error\b|^assert\b/.exec(text)?.[0].replace("assert", "AssertionError"),
    message: text.split(/\n\s+at /)[0],
    stack: text,
    ...(compared ? { expected: show(matcher.expected), actual: show(matcher.actual) } : {}),
  };
}
