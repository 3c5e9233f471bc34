import { checkTypes } from "../compiler/check";
import { UserFacingError } from "../core/base/errors";
import { count, listSome } from "../core/base/text";
import { WAY_PAST_BASE } from "../core/model/profile";
import type { ShellStep } from "../repository/profile/scripts";
import type { CommandResult } from "../sandbox/command";
import { repeatAfterSleep } from "../system/awake-clock";
import { reportOn } from "./base-report";
import { flawlessBase, readBaseline, writeBaseline, type Baseline } from "./baseline-cache";
import { describeStep, recordOf, recordRedCheck, withoutBail, type CommandRecord } from "./checks/command";
import type { GateContext } from "./context";
import { describeFailure, recordDatabase } from "./migrations/on-base";
import { cleanLines, excerpt } from "./output";
import { prepareSteps } from "./prepare";
import { SET_UP_FAILED } from "./set-up";
import { whyMostCannotLoad } from "./suites/feedback";
import { FreshStart } from "./suites/fresh-start";
import {
  hasRun,
  isFailure,
  lackingBrowser,
  unloadedFiles,
  type TestResult,
  type TestStepRecord,
} from "./suites/report";
import { firstTry, retry } from "./suites/retry";
import { EVERY_FILE, isSuite, runSuite } from "./suites/run-suite";
import { problemOf } from "./suites/suite";
import { timeoutAfter, TreeUnderTest } from "./tree-under-test";
import { absentParts, whyUnresolved } from "./unresolved";

const COMMAND_NOT_FOUND = 127;
const REMEDY = "Correct the project's commands in Settings or holdpoint.json.";

export interface KnownBase {
  baseline: Baseline;
  /** Why comparing with this base would prove next to nothing. Null if it wouldn't, or if a person accepts that. */
  unfit: string | null;
}

/** Checks the base unless its result is on disk, and throws if no change to it could be judged. It may leave any files checked out. */
export async function prepareBaseline(context: GateContext): Promise<{ summary: string }> {
  const { baseline, unfit } = await knowBase(context);
  if (unfit) throw new UserFacingError("environment", unfit);
  return { summary: describeBaseline(baseline) };
}

/** The base's stored result. Null if the base has not been checked yet. */
export async function recallBase(context: GateContext): Promise<KnownBase | null> {
  const cached = await readBaseline(context);
  return cached ? asKnown(context, cached) : null;
}

/** An unfit base is checked only up to the first cause, unless `whole` is asked for or a person has accepted it. */
export async function knowBase(context: GateContext, { whole = false } = {}): Promise<KnownBase> {
  const cached = await readBaseline(context);
  if (cached && !(whole && cached.stoppedAfter)) return asKnown(context, cached);
  // Measure again if the machine slept: a test that failed only for that would excuse a change that breaks it.
  const baseline = await repeatAfterSleep(
    () => measure(context, whole || Boolean(context.snapshot.profile.acceptBase)),
    () => true,
  );
  await writeBaseline(context, baseline);
  return asKnown(context, baseline);
}

function asKnown({ snapshot }: GateContext, baseline: Baseline): KnownBase {
  return {
    baseline,
    unfit: baseline.unfit && !snapshot.profile.acceptBase ? `${baseline.unfit}\n${WAY_PAST_BASE}` : null,
  };
}

export function resultsOnBase({ tests }: Pick<Baseline, "tests">): TestResult[] {
  return tests.flatMap(({ report }) => report?.results ?? []);
}

async function measure(context: GateContext, whole: boolean): Promise<Baseline> {
  const { workspace, signal, stages } = context;
  const { base, profile } = context.snapshot;
  const underTest = await TreeUnderTest.open({
    ...context,
    snapshot: { base, tree: base, dependencies: base, profile },
  });
  underTest.announce("Setting up the base");
  workspace.prepared = null;
  await underTest.load();
  const { refused: refusedHosts } = workspace.installation.scriptResults;
  if (refusedHosts.length > 0) underTest.announce(`Install scripts were refused ${refusedHosts.join(", ")}`);

  const prepare: CommandRecord[] = [];
  const failedPrepares: string[] = [];
  if (profile.prepare.length > 0) {
    underTest.announce("Preparing the base's generated files");
    stages?.begin("generate");
  }
  for (const step of await prepareSteps(underTest)) {
    const result = await runToItsEnd(underTest, step);
    prepare.push(recordOf(underTest, result));
    if (result.exitCode !== 0) failedPrepares.push(`${describeStep(step)} failed:\n${lastWords(underTest, result)}`);
  }
  const regenerated = await underTest.rewrittenFiles();
  for (const path of regenerated) underTest.regenerated.add(path);

  const { scriptFailures, lockfileRefusal } = workspace.installation;
  const found: Baseline = {
    ...flawlessBase(profile),
    types: null,
    prepare,
    regenerated,
    scriptFailures,
    refusedHosts,
    lockfileRefusal,
  };
  const begin = (stage: string, progress: string): void => {
    underTest.announce(progress);
    stages?.end(...reportOn(found).rows);
    stages?.begin(stage);
  };
  const clues = [
    ...failedPrepares,
    ...scriptFailures.map(({ name, cause = "" }) => `An install script failed: ${name}. ${cause}`.trim()),
  ];
  const noteFault = async (fault: string | null): Promise<void> => {
    found.unfit ??= fault && [fault, ...clues, ...(await absentParts(underTest))].join("\n");
  };

  if (profile.database) {
    begin("database", "Making the base's database");
    found.database = await recordDatabase(underTest.context, profile.database);
    if (found.database.failure) clues.push(describeFailure(found.database.failure));
  }

  if (profile.typecheck) {
    begin("types", "Checking the base's types");
    const types = await checkTypes(workspace, underTest.snapshot, { signal, timeoutMs: timeoutAfter(null) });
    found.types = { ...types, output: "" };
    // A check that stops at an error which it names is one that a change can mend.
    if (types.broken && types.diagnostics.length === 0)
      await noteFault(`The base's types can't be checked. ${REMEDY}\n${types.broken}`);
    await noteFault(await whyUnresolved(underTest, types.diagnostics));
    if (found.unfit && !whole) return { ...found, stoppedAfter: "types" };
  }

  if (profile.test) begin("tests", "Running the base's tests");
  let crash: string | null = null;
  const steps = await underTest.steps(profile.test);
  for (const [index, step] of steps.entries()) {
    const { record, result } = await recordTests(underTest, step, steps.slice(0, index));
    if (record.problem === "no_report" || [COMMAND_NOT_FOUND, SET_UP_FAILED].includes(result.exitCode ?? 0))
      crash ??= `${describeStep(step)} can't run the base's tests. ${REMEDY}\n${lastWords(underTest, result)}`;
    found.tests.push(record);
  }
  const results = resultsOnBase(found);
  await noteFault(results.some(hasRun) ? null : crash);
  await noteFault(whyMostCannotLoad(results, found.tests.flatMap(({ report }) => report?.files ?? []).length));
  if (found.unfit && !whole) return { ...found, stoppedAfter: "tests" };

  for (const [name, command] of Object.entries(profile.checks)) {
    begin(name, `Running ${name} on the base`);
    found.checks[name] = await recordAll(underTest, await underTest.stepsOfCheck(name, command));
  }
  return { ...found, rewritten: await underTest.rewrittenCode() };
}

async function recordAll(underTest: TreeUnderTest, steps: readonly ShellStep[]): Promise<CommandRecord[]> {
  const records: CommandRecord[] = [];
  for (const step of steps) {
    const result = await runToItsEnd(underTest, step);
    records.push(result.exitCode === 0 ? recordOf(underTest, result) : await recordRedCheck(underTest, step, result));
  }
  return records;
}

async function recordTests(
  underTest: TreeUnderTest,
  step: ShellStep,
  earlier: readonly ShellStep[],
): Promise<{ record: TestStepRecord; result: CommandResult }> {
  if (!isSuite(step)) {
    const result = await runToItsEnd(underTest, step);
    return { result, record: { ...recordOf(underTest, result), report: null, problem: null, flaky: [] } };
  }
  const start = await FreshStart.mark(underTest, earlier);
  const run = await runSuite(underTest, step, { selection: EVERY_FILE, timeoutMs: timeoutAfter(null) });
  const { result, report } = run;
  if (result.timedOut) throw neverEnded(underTest, step, result);

  // A flaky test that was recorded as red would excuse a change that breaks it for good.
  let settled = firstTry(report);
  const failures = report.results.filter((test) => isFailure(test) && !lackingBrowser(test));
  if (failures.length > 0 && report.complete && !whyMostCannotLoad(report.results, report.files.length)) {
    const options = { selection: EVERY_FILE, timeoutMs: timeoutAfter(result), start, durationMs: result.durationMs };
    // A test that mends a tracked file as it fails is no steadier for it, and the base's summary must name the file.
    if ((await underTest.rewrittenCode()).length === 0)
      settled = await retry(underTest, step, settled, failures, options);
  }
  const problem = problemOf(run);
  const record = {
    // A runner that died before its report has only its output to say why.
    ...recordOf(underTest, problem === "no_report" ? result : { ...result, output: "" }),
    report: { ...report, results: settled.results },
    problem,
    flaky: settled.flaky,
  };
  return { record, result };
}

async function runToItsEnd(underTest: TreeUnderTest, step: ShellStep): Promise<CommandResult> {
  const result = await underTest.run(withoutBail(step), { timeoutMs: timeoutAfter(null) });
  if (result.timedOut) throw neverEnded(underTest, step, result);
  return result;
}

function neverEnded(underTest: TreeUnderTest, step: ShellStep, result: CommandResult): UserFacingError {
  const minutes = count(Math.round(result.durationMs / 60_000), "minute");
  const message = `${describeStep(step)} was still running on the base after ${minutes}. ${REMEDY}`;
  return new UserFacingError("environment", `${message}\n${lastWords(underTest, result)}`);
}

function lastWords(underTest: TreeUnderTest, { output }: CommandResult): string {
  return excerpt(cleanLines(output, underTest.workspace.root), 15).join("\n");
}

export function describeBaseline(baseline: Baseline): string {
  const { types, tests, checks, prepare, rewritten, scriptFailures, lockfileRefusal, unfit } = baseline;
  const results = resultsOnBase(baseline);
  const isRed = (records: CommandRecord[]): boolean => records.some(({ exitCode }) => exitCode !== 0);
  const testCommand = isRed(tests) ? "a failing test command" : "a passing test command";
  const counted = `${count(results.filter(hasRun).length, "test")} (${results.filter(isFailure).length} failing)`;
  const red = Object.entries({ prepare, ...checks }).flatMap(([name, records]) => (isRed(records) ? [name] : []));
  const unloaded = unloadedFiles(results).flatMap(({ file }) => file ?? []);
  return `${[
    `The base has ${types ? count(types.diagnostics.length, "type error") : "no type check"} and ${
      tests.some(({ report }) => report) ? counted : tests.length > 0 ? testCommand : "no test command"
    }`,
    ...(types?.broken ? ["an error hides the others, which a change must mend to pass"] : []),
    ...(unloaded.length > 0 ? [`it can't load ${listSome(unloaded)}`] : []),
    ...(scriptFailures.length > 0
      ? [`an install script fails (${listSome(scriptFailures.map(({ name }) => name))})`]
      : []),
    ...(baseline.refusedHosts?.length ? [`its install scripts were refused ${baseline.refusedHosts.join(", ")}`] : []),
    ...(lockfileRefusal ? ["its lockfile doesn't match its manifests, so other versions may be installed"] : []),
    ...(unfit ? ["its checks prove little, which a person has accepted"] : []),
    ...(red.length > 0 ? [`it fails ${listSome(red)}`] : []),
    ...(rewritten.length > 0 ? [`its checks rewrite ${listSome(rewritten)}, which a change must end to pass`] : []),
  ].join("; ")}.`;
}
