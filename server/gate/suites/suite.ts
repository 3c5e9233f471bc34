import type { ShellStep } from "../../repository/profile/scripts";
import { howItEnded, transcript, wholeFault, type CommandFault } from "../checks/command";
import { timeoutAfter, type TreeUnderTest } from "../tree-under-test";
import { compareTests, type TestComparison } from "./compare";
import type { FreshStart } from "./fresh-start";
import { isFailure, testKey, type TestResult, type TestStepRecord } from "./report";
import { firstTry, retry, type Settled } from "./retry";
import { runSuite, type Selection, type SuiteRun } from "./run-suite";

const EXTRA_TRIES_IF_FLAKY_ON_BASE = 2;

export interface SuiteVerdict extends Settled, TestComparison {
  exitCode: number | null;
  output: string;
  files: string[];
  firstFailures: TestResult[];
  complete: boolean;
  /** What is wrong with the run itself, whether or not it is so on the base too. */
  problem: TestStepRecord["problem"];
  /** A fault of the run as a whole that the base doesn't have. */
  fault: CommandFault | null;
  rewritten: string[];
}

export function problemOf({ report, result }: SuiteRun): TestStepRecord["problem"] {
  if (!report.complete) return "no_report";
  return result.exitCode !== 0 && !report.results.some(isFailure) ? "unexplained_exit" : null;
}

export function baseResults(underTest: TreeUnderTest, base: TestStepRecord | undefined): TestResult[] {
  return (base?.report?.results ?? []).map((result) => ({
    ...result,
    file: result.file && underTest.pathOf(result.file),
  }));
}

/**
 * Runs some of a suite's files and compares them with the base. A new failure gets a second try, with the files in
 * `whole`.
 */
export async function judgeSuite(
  underTest: TreeUnderTest,
  step: ShellStep,
  base: TestStepRecord | undefined,
  { selection, whole, start }: { selection: Selection; whole: Selection; start: FreshStart },
): Promise<SuiteVerdict> {
  const before = baseResults(underTest, base);
  const touched = new Set(underTest.changes.map(({ path }) => path));
  const compare = ({ results }: Settled): TestComparison => compareTests(before, results, touched);
  const isSelected = (file: string): boolean =>
    "only" in selection ? selection.only.includes(file) : !selection.except.includes(file);
  const expectedFiles = base?.report?.files.filter(isSelected).length;
  const timeoutMs = timeoutAfter(base);

  const run = await runSuite(underTest, step, { selection, expectedFiles, timeoutMs });
  let settled = firstTry(run.report);
  // A test that mends a tracked file as it fails would pass the second time, and look flaky.
  let rewritten = await underTest.rewrittenCode();
  const { introduced } = compare(settled);
  if (introduced.length > 0 && rewritten.length === 0 && run.report.complete) {
    underTest.announce("Running the failed tests again");
    const options = { selection: whole, timeoutMs, start, durationMs: base?.durationMs ?? 0 };
    settled = await retry(underTest, step, settled, introduced, options);
    for (let tries = 0; tries < EXTRA_TRIES_IF_FLAKY_ON_BASE; tries++) {
      const doubtful = compare(settled).introduced.filter((test) => base?.flaky.includes(testKey(test)));
      if (doubtful.length > 0) settled = await retry(underTest, step, settled, doubtful, options);
    }
    rewritten = await underTest.rewrittenCode();
  }
  return {
    ...settled,
    ...compare(settled),
    exitCode: run.result.exitCode,
    output: transcript(step, run.result),
    files: run.report.files,
    firstFailures: run.report.results.filter((test) => isFailure(test) || test.retried),
    complete: run.report.complete,
    problem: problemOf(run),
    fault: runFault(underTest, step, run, base, selection),
    rewritten,
  };
}

function runFault(
  underTest: TreeUnderTest,
  step: ShellStep,
  run: SuiteRun,
  base: TestStepRecord | undefined,
  selection: Selection,
): CommandFault | null {
  const { result, report } = run;
  if (result.timedOut) {
    const fault = wholeFault(underTest, step, result);
    const pending = (base?.report?.files ?? [])
      .map((file) => underTest.pathOf(file))
      .filter((file) => !report.files.includes(file) && (!("only" in selection) || selection.only.includes(file)));
    const unfinished = pending.length > 0 ? [`Unfinished: ${pending.slice(0, 5).join(", ")}`] : [];
    return { ...fault, details: [...unfinished, ...fault.details] };
  }
  const problem = problemOf(run);
  if (problem === null || problem === base?.problem) return null;
  if (problem === "no_report")
    return wholeFault(underTest, step, result, `${howItEnded(result)} before it had reported on its tests`);
  // A part of a suite is bound to miss the coverage thresholds of the whole.
  if (report.coverage && "only" in selection) return null;
  return wholeFault(underTest, step, result, `${howItEnded(result)}, though no test failed`);
}
