import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { isSelected, send, wantsCoverage } from "./channel.cjs";

const STATUS = { pass: "passed", fail: "failed" };

// With --typecheck, vitest has tsc write its cache among vitest's own files, which are read-only here. The check is whole.
const UNSAVED_BUILD_INFO = /^error TS5033: .*\/vitest\/dist\/tsconfig\.tmp\.tsbuildinfo.*$/;

/** Reads vitest's task tree, which has kept its shape from version 1 to 4 while the reporter's hooks were renamed. */
export default class HoldpointReporter {
  onInit(vitest) {
    this.vitest = vitest;
    // Choosing files here narrows whatever the command's own filters found. A filter of ours would widen it.
    const { sequence } = vitest.config;
    sequence.sequencer = class extends sequence.sequencer {
      sort(specifications) {
        return super.sort(specifications.filter((spec) => isSelected(spec.moduleId ?? spec[1])));
      }
    };
    if (wantsCoverage()) for (const { config } of vitest.projects) recordCoverage(config, sequence);
    const { state } = vitest;
    const catchError = state.catchError.bind(state);
    state.catchError = (error, ...rest) => {
      if (!UNSAVED_BUILD_INFO.test(error?.message?.trim?.())) catchError(error, ...rest);
    };
    // No hook tells of a global set-up that throws. The run would end as if it had found no tests.
    const setUp = vitest.initializeGlobalSetup?.bind(vitest);
    vitest.initializeGlobalSetup = (...given) =>
      setUp(...given).catch((error) => {
        send({ type: "fault", name: "The global set-up failed", error: describe(error) });
        throw error;
      });
  }

  onTestModuleEnd({ moduleId }) {
    send({ type: "file", file: moduleId });
  }

  onTestRunEnd(_modules, errors) {
    this.onFinished(this.vitest.state.getFiles(), errors);
  }

  onFinished(files = [], errors = []) {
    if (this.finished) return;
    this.finished = true;
    for (const file of files.filter(({ filepath }) => isSelected(filepath))) {
      send({ type: "file", file: file.filepath });
      sendTask(file, file, []);
    }
    const { config } = this.vitest;
    for (const error of config.dangerouslyIgnoreUnhandledErrors ? [] : errors) {
      const name = `Unhandled error: ${String(error?.message ?? error).split("\n")[0]}`;
      send({ type: "fault", file: error?.VITEST_TEST_PATH, name, error: describe(error) });
    }
    send({ type: "end", coverage: Boolean(config.coverage?.enabled) });
  }
}

const COVERAGE_SET_UP = `import { createRequire } from "node:module";
import * as vitest from "vitest";
createRequire(${JSON.stringify(import.meta.url)})("./coverage.cjs").followVitest(vitest);`;

/** Vite may refuse a set-up file from outside the project, so one is written into this copy of it, which is thrown away. */
function recordCoverage(config, sequence) {
  // Other pools, such as a browser's, have no inspector of Node's.
  if (config.browser?.enabled || !/^(vm)?(threads|forks)$/i.test(config.pool ?? "threads")) return;
  const file = join(config.root, ".holdpoint-coverage.mjs");
  writeFileSync(file, COVERAGE_SET_UP);
  config.setupFiles.unshift(file);
  // V8 must be counting before another set-up file loads any code.
  config.sequence.setupFiles = sequence.setupFiles = "list";
}

function sendTask(file, task, names) {
  const error = task.result?.state === "fail" ? task.result.errors?.[0] : undefined;
  const result = {
    file: file.filepath,
    project: file.projectName || undefined,
    name: names.join(" > "),
    error: error && describe(error),
  };
  const status = STATUS[task.result?.state] ?? "skipped";
  const retried = (status === "passed" && task.result.retryCount > 0) || undefined;
  if (!task.tasks) return send({ type: "test", status, retried, ...result });
  if (error) send({ type: "fault", ...result });
  for (const child of task.tasks) sendTask(file, child, [...names, child.name]);
}

function describe(error) {
  // vitest has already turned both values into text, and "undefined" stands for absent too.
  const compared = error?.showDiff !== false && typeof error?.expected === "string" && error.expected !== error.actual;
  return {
    name: String(error?.name),
    message: String(error?.message ?? error),
    stack: error?.stacks?.map(({ file, line, column }) => `at ${file}:${line}:${column}`).join("\n") || error?.stack,
    ...(compared ? { expected: error.expected, actual: String(error.actual) } : {}),
  };
}
