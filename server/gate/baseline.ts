import type { Step } from "../project/profile/scripts";
import { UserFacingError } from "../run/errors";
import { WAY_PAST_BASE } from "../run/profile";
import { count, listSome } from "../run/text";
import type { CommandResult } from "../sandbox/command";
import { repeatAfterSleep } from "../settings/awake-clock";
import { readBaseline, writeBaseline, type Baseline } from "./baseline-cache";
import { describeStep, recordOf, type CommandRecord } from "./checks/command";
import type { GateContext } from "./context";
import { inTurn } from "./heavy-checks";
import { cleanLines, excerpt } from "./output";
import { forgetPrepared, prepareSteps } from "./prepare";
import { SET_UP_FAILED } from "./set-up";
import { whyMostCannotLoad } from "./tests/feedback";
import { hasRun, isFailure, unloadedFiles, type TestResult } from "./tests/report";
import { retry, type Settled } from "./tests/retry";
import { EVERY_FILE, isSuite, runSuite } from "./tests/run-suite";
import { problemOf, type TestStepRecord } from "./tests/suite";
import { timeoutAfter, Trial } from "./trial";
import { checkTypes } from "./types/check";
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
  const { baseline, unfit } = await knowBaseInTurn(context);
  if (unfit) throw new UserFacingError("environment", unfit);
  return { summary: summarize(baseline) };
}

export async function knowBaseInTurn(context: GateContext): Promise<KnownBase> {
  const cached = await readBaseline(context);
  return cached ? { baseline: cached, unfit: null } : inTurn(context, () => knowBase(context));
}

export async function knowBase(context: GateContext): Promise<KnownBase> {
  const cached = await readBaseline(context);
  // What a sleep made fail on the base would excuse a change that breaks it.
  const baseline =
    cached ??
    (await repeatAfterSleep(
      () => measure(context),
      () => true,
    ));
  // What makes a base unfit is often outside the commit, and may be mended before the next try.
  if (baseline.unfit && !context.snapshot.profile.acceptBase)
    return { baseline, unfit: `${baseline.unfit}\n${WAY_PAST_BASE}` };
  if (!cached) await writeBaseline(context, baseline);
  return { baseline, unfit: null };
}

export function resultsOnBase({ tests }: Pick<Baseline, "tests">): TestResult[] {
  return tests.flatMap(({ report }) => report?.results ?? []);
}

async function measure(context: GateContext): Promise<Baseline> {
  const { workspace, signal } = context;
  const { base, profile } = context.snapshot;
  const trial = await Trial.open({ ...context, snapshot: { base, tree: base, dependencies: base, profile } });
  trial.announce("Setting up the base");
  forgetPrepared(workspace);
  await trial.load();

  const prepare: CommandRecord[] = [];
  const failedPrepares: string[] = [];
  if (profile.prepare.length > 0) trial.announce("Preparing the base's generated files");
  for (const step of await prepareSteps(trial)) {
    const result = await runToItsEnd(trial, step);
    prepare.push(recordOf(trial, result));
    if (result.exitCode !== 0) failedPrepares.push(`${describeStep(step)} failed:\n${lastWords(trial, result)}`);
  }
  const regenerated = await trial.rewrittenFiles();
  for (const path of regenerated) trial.regenerated.add(path);

  if (profile.typecheck) trial.announce("Checking the base's types");
  const types = profile.typecheck
    ? await checkTypes(workspace, trial.snapshot, { signal, timeoutMs: timeoutAfter(null) })
    : null;

  if (profile.test) trial.announce("Running the base's tests");
  const tests: TestStepRecord[] = [];
  let crash: string | null = null;
  for (const step of await trial.steps(profile.test)) {
    const { record, result } = await recordTests(trial, step);
    if (record.problem === "no_report" || [COMMAND_NOT_FOUND, SET_UP_FAILED].includes(result.exitCode ?? 0))
      crash ??= `${describeStep(step)} can't run the base's tests. ${REMEDY}\n${lastWords(trial, result)}`;
    tests.push(record);
  }

  const checks: Baseline["checks"] = {};
  for (const [name, command] of Object.entries(profile.checks)) {
    trial.announce(`Running ${name} on the base`);
    checks[name] = await recordAll(trial, await trial.stepsOfCheck(name, command));
  }

  const rewritten = await trial.rewrittenFiles();
  const { scriptFailures } = workspace.installation;
  const results = resultsOnBase({ tests });
  const files = tests.flatMap(({ report }) => report?.files ?? []);
  const fault =
    // A check that stops at an error which it names is one that a change can mend.
    (types?.broken && types.diagnostics.length === 0
      ? `The base's types can't be checked. ${REMEDY}\n${types.broken}`
      : null) ??
    (await whyUnresolved(trial, types?.diagnostics ?? [])) ??
    (results.some(hasRun) ? null : crash) ??
    whyMostCannotLoad(results, files.length);
  const clues = [...failedPrepares, ...scriptFailures.map(({ name }) => `An install script failed: ${name}.`)];
  const unfit = fault && [fault, ...clues, ...(await absentParts(trial))].join("\n");
  const report = types && { ...types, output: "" };
  return { prepare, regenerated, types: report, tests, checks, rewritten, scriptFailures, unfit };
}

async function recordAll(trial: Trial, steps: readonly Step[]): Promise<CommandRecord[]> {
  const records: CommandRecord[] = [];
  for (const step of steps) records.push(recordOf(trial, await runToItsEnd(trial, step)));
  return records;
}

async function recordTests(trial: Trial, step: Step): Promise<{ record: TestStepRecord; result: CommandResult }> {
  if (!isSuite(step)) {
    const result = await runToItsEnd(trial, step);
    return { result, record: { ...recordOf(trial, result), report: null, problem: null, flaky: [] } };
  }
  const run = await runSuite(trial, step, { selection: EVERY_FILE, timeoutMs: timeoutAfter(null) });
  const { result, report } = run;
  if (result.timedOut) throw neverEnded(trial, step, result);

  // A flaky test that was recorded as red would excuse a change that breaks it for good.
  let settled: Settled = { results: report.results, flaky: [] };
  const failures = report.results.filter(isFailure);
  if (failures.length > 0 && report.complete && !whyMostCannotLoad(report.results, report.files.length))
    settled = await retry(trial, step, settled, failures, { selection: EVERY_FILE, timeoutMs: timeoutAfter(result) });
  const record = {
    exitCode: result.exitCode,
    durationMs: result.durationMs,
    complaints: [],
    report: { ...report, results: settled.results },
    problem: problemOf(run),
    flaky: settled.flaky,
  };
  return { record, result };
}

async function runToItsEnd(trial: Trial, step: Step): Promise<CommandResult> {
  const result = await trial.run(step, { timeoutMs: timeoutAfter(null) });
  if (result.timedOut) throw neverEnded(trial, step, result);
  return result;
}

function neverEnded(trial: Trial, step: Step, result: CommandResult): UserFacingError {
  const minutes = count(Math.round(result.durationMs / 60_000), "minute");
  const message = `${describeStep(step)} was still running on the base after ${minutes}. ${REMEDY}`;
  return new UserFacingError("environment", `${message}\n${lastWords(trial, result)}`);
}

function lastWords(trial: Trial, { output }: CommandResult): string {
  return excerpt(cleanLines(output, trial.workspace.root), 15).join("\n");
}

export function summarize(baseline: Baseline): string {
  const { types, tests, checks, prepare, rewritten, scriptFailures, unfit } = baseline;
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
    ...(unfit ? ["its checks prove little, which a person has accepted"] : []),
    ...(red.length > 0 ? [`it fails ${listSome(red)}`] : []),
    ...(rewritten.length > 0 ? [`its checks rewrite ${listSome(rewritten)}, which a change must end to pass`] : []),
  ].join("; ")}.`;
}
