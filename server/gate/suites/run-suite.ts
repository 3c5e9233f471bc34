import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import { count } from "../../core/base/text";
import type { ShellStep } from "../../repository/profile/scripts";
import type { CommandResult } from "../../sandbox/command";
import { WorkspaceFiles } from "../../workspace/files";
import type { TreeUnderTest } from "../tree-under-test";
import { failureMessage, lineInTest } from "./failure-message";
import { ReporterEvent, type ReportedError, type SuiteReport, type TestResult } from "./report";
import { REPORTERS_FOLDER, withReporter, type Bare } from "./runners";
import { wayOfFailing } from "./way-of-failing";

const PROGRESS_INTERVAL_MS = 5000;

/** Which of the files that the command finds to run, from the repository's root. */
export type Selection = { only: readonly string[] } | { except: readonly string[] };

export const EVERY_FILE: Selection = { except: [] };

export interface SuiteRun {
  result: CommandResult;
  report: SuiteReport;
}

export interface SuiteOptions {
  selection: Selection;
  timeoutMs: number;
  /** How many files to expect, for the progress shown. */
  expectedFiles?: number;
  bare?: Bare;
  /** Records V8's coverage for each test, of all code in the workspace but the packages and `except`. */
  coverage?: { except: readonly string[]; read: (channel: WorkspaceFiles) => unknown };
}

export function isSuite(step: ShellStep): boolean {
  return withReporter(step.text) !== null;
}

/** Runs a step for which `isSuite` holds, and reads what Holdpoint's reporter wrote from inside it. */
export async function runSuite(underTest: TreeUnderTest, step: ShellStep, options: SuiteOptions): Promise<SuiteRun> {
  const { root } = underTest.workspace;
  const folder = join(underTest.workspace.folder, "test-channel");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  const absolute = Object.fromEntries(
    Object.entries(options.selection).map(([key, paths]) => [key, paths.map((path) => join(root, path))]),
  );
  writeFileSync(join(folder, "selection"), JSON.stringify(absolute));
  const { bare, coverage } = options;
  if (coverage) writeFileSync(join(folder, "coverage"), JSON.stringify({ root, except: coverage.except }));
  // The tests can write in that folder too, so it is read with the same care as the workspace.
  const channel = new WorkspaceFiles(folder);
  const read = (): ReporterEvent[] => parseEvents(channel.readText("events") ?? "", underTest.lent.hide);

  let shown = 0;
  const progress = setInterval(() => {
    const finished = finishedFiles(read()).length;
    if (finished === shown) return;
    shown = finished;
    const total = options.expectedFiles ?? 0;
    underTest.announce(
      `Ran ${total >= finished ? `${finished} of ${count(total, "test file")}` : count(finished, "test file")}`,
    );
  }, PROGRESS_INTERVAL_MS);
  try {
    const result = await underTest.run(
      { ...step, text: withReporter(step.text, absolute.only, bare) ?? step.text },
      {
        timeoutMs: options.timeoutMs,
        // No NO_COLOR here: some projects test their own colours. Codes are removed from the output instead.
        env: { HOLDPOINT_TEST_CHANNEL: folder, ...(bare?.bails && { HOLDPOINT_TEST_BAIL: "1" }) },
        mounts: [
          { kind: "read", path: REPORTERS_FOLDER },
          { kind: "write", path: folder },
          ...(bare ? [{ kind: "write", path: bare.cache } as const] : []),
        ],
      },
    );
    if (coverage) coverage.read(channel);
    return { result, report: toReport(read(), underTest) };
  } finally {
    clearInterval(progress);
    rmSync(folder, { recursive: true, force: true });
  }
}

function parseEvents(text: string, hide: (text: string) => string): ReporterEvent[] {
  const withoutSecrets = (key: string, value: unknown): unknown =>
    typeof value === "string" && !["type", "status", "file"].includes(key) ? hide(value) : value;
  return text.split("\n").flatMap((line) => {
    try {
      return [ReporterEvent.parse(JSON.parse(line, withoutSecrets))];
    } catch {
      // The last line is empty, or was cut short when the runner was killed.
      return [];
    }
  });
}

function finishedFiles(events: readonly ReporterEvent[]): string[] {
  return [...new Set(events.flatMap((event) => (event.type === "file" ? [event.file] : [])))];
}

function toReport(events: readonly ReporterEvent[], underTest: TreeUnderTest): SuiteReport {
  const { root, files } = underTest.workspace;
  const wayOf = (error: ReportedError, file: string | null): ReturnType<typeof wayOfFailing> => {
    const line = file && underTest.files.get(file)?.mode.startsWith("100") ? lineInTest(error, file, root) : null;
    const text = (file && line && files.readText(file)) || "";
    return wayOfFailing(error, text.split("\n")[(line ?? 1) - 1] ?? "", root, text);
  };
  const fromRoot = (path: string): string => (isAbsolute(path) ? relative(root, path) : path);
  const results = events.flatMap((event): TestResult[] => {
    if (event.type !== "test" && event.type !== "fault") return [];
    const file = event.file ? fromRoot(event.file) : null;
    return [
      {
        kind: event.type,
        file,
        project: event.project,
        // The base may have been checked in another workspace.
        name: event.name.replaceAll(`${root}/`, ""),
        status: event.type === "test" ? event.status : "failed",
        message: event.error && failureMessage(event.error, file, root),
        ...(event.error && wayOf(event.error, file)),
        retried: event.type === "test" ? event.retried : undefined,
      },
    ];
  });
  const end = events.findLast((event) => event.type === "end");
  return {
    results,
    files: finishedFiles(events).map(fromRoot),
    complete: Boolean(end),
    coverage: end?.coverage ?? false,
  };
}
