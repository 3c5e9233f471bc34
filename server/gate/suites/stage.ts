import { posix } from "node:path";
import { count } from "../../core/base/text";
import { isTestFile } from "../../findings/test-files";
import { isPlaywright, purposeOf } from "../../repository/profile/programs";
import type { ShellStep } from "../../repository/profile/scripts";
import { rewriteOutcome } from "../change-rules";
import { judgeCommand, type CommandFault, type RedStep } from "../checks/command";
import { valuesIn } from "../checks/complaints";
import { failed, notRun, passed, preexisting, type Outcome } from "../outcome";
import { cleanLines, FEEDBACK_LINES } from "../output";
import { isWithin } from "../paths";
import type { TreeUnderTest } from "../tree-under-test";
import { describeFailures, whyUnloaded } from "./feedback";
import { FreshStart } from "./fresh-start";
import { hasRun, isFailure, testKey, unloadedFiles, type TestResult, type TestStepRecord } from "./report";
import { LONG_SUITE_MS } from "./retry";
import { EVERY_FILE, isSuite, type Selection } from "./run-suite";
import { baseResults, judgeSuite, type SuiteVerdict } from "./suite";

/** What the steps of the test command found, so far. */
export class TestTally {
  readonly results: TestResult[] = [];
  readonly introduced: TestResult[] = [];
  readonly preexisting: TestResult[] = [];
  readonly altered: TestResult[] = [];
  readonly fixed: TestResult[] = [];
  /** Keys of tests, or the text of a runner with no report. */
  readonly flaky: string[] = [];
  /** Those of `flaky` that were neither flaky nor red on the base. */
  readonly unsteady: string[] = [];
  /** The test files that ran to their end, even with no test in them, and the step that ran each. */
  readonly files = new Map<string, ShellStep>();
  /** What failed on a first try, or was tried again by the runner itself. */
  readonly firstFailures: TestResult[] = [];
  /** The runners that reported a fault, and got to no file. */
  readonly stalledRunners: ShellStep[] = [];
  /** The runners that give no report. */
  readonly silentRunners: ShellStep[] = [];
  /** The runners with no report whose output counts skipped tests. */
  readonly skippingRunners: ShellStep[] = [];
  /** The base's records of the suites that ran all their files. */
  readonly finished: (TestStepRecord | undefined)[] = [];
  /** How many runners with no report passed. */
  silentPasses = 0;
  /** Whether a runner with no report said that none of its tests passed. */
  countedNoPass = false;
  readonly redSteps: RedStep[] = [];
  fault: CommandFault | null = null;
  rewritten: string[] = [];
  output = "";

  constructor(readonly structured: boolean) {}

  get isRed(): boolean {
    return this.introduced.length > 0 || this.fault !== null || this.rewritten.length > 0;
  }

  /** How many tests ran. Null if no runner could count them. */
  get ran(): number | null {
    return this.structured ? this.results.filter(hasRun).length : null;
  }
}

/** Whether a step without a report runs tests, as opposed to building what they need. */
export function isSilentRunner(step: ShellStep, steps: readonly ShellStep[]): boolean {
  const known = steps.some((each) => isSuite(each) || purposeOf(each) === "test");
  return !isSuite(step) && purposeOf(step) === (known ? "test" : "other");
}

/** Runs the test command step by step, up to the first new failure. With `only`, runners are kept to those files. */
export async function runTestCommand(
  underTest: TreeUnderTest,
  base: readonly TestStepRecord[],
  only?: readonly string[],
): Promise<TestTally> {
  const steps = await underTest.steps(underTest.snapshot.profile.test);
  const tally = new TestTally(steps.some(isSuite));
  for (const [index, step] of stepsFor(steps, base, only)) {
    if (tally.isRed) break;
    const current = { underTest, tally, step, base: base[index], earlier: steps.slice(0, index) };
    if (underTest.hasDeleted(step)) tally.finished.push(current.base);
    else if (!isSuite(step)) await addCommand(current, isSilentRunner(step, steps));
    else await addSuite(current, only);
  }
  return tally;
}

/**
 * The steps that it takes to run these files, or all of them, each with its index. This spares the start of a runner
 * that has none of the files, and the build before it.
 */
export function stepsFor(
  steps: readonly ShellStep[],
  base: readonly TestStepRecord[],
  only?: readonly string[] | null,
): [number, ShellStep][] {
  if (!only) return [...steps.entries()];
  const needed = [...steps.entries()].filter(([index, step]) => !isSuite(step) || mayHold(step, base[index], only));
  return needed.slice(0, needed.findLastIndex(([, step]) => isSuite(step) || isSilentRunner(step, steps)) + 1);
}

function mayHold(step: ShellStep, base: TestStepRecord | undefined, files: readonly string[]): boolean {
  const ranOnBase = base?.report?.files;
  // Playwright starts its server before it looks for tests. A new one is likely to lie among the old.
  if (isPlaywright(step) && ranOnBase) {
    const isAmong = (file: string): boolean => ranOnBase.some((other) => isWithin(posix.dirname(other), file));
    return files.some((file) => ranOnBase.includes(file) || (isTestFile(file) && isAmong(file)));
  }
  const inside = (file: string): boolean => isWithin(step.cwd, file);
  return files.some(inside) || !ranOnBase?.every(inside);
}

/** One step of the test command, and what it needs to be judged. */
interface TestStep {
  underTest: TreeUnderTest;
  tally: TestTally;
  step: ShellStep;
  base: TestStepRecord | undefined;
  earlier: readonly ShellStep[];
}

async function addSuite(
  { underTest, tally, step, base, earlier }: TestStep,
  only: readonly string[] | undefined,
): Promise<void> {
  const start = await FreshStart.mark(underTest, earlier);
  const whole = only ? { only } : EVERY_FILE;
  const judge = (selection: Selection): Promise<SuiteVerdict> => {
    underTest.announce(
      `Running the ${"only" in selection ? "related " : ""}tests${step.cwd === "." ? "" : ` in ${step.cwd}`}`,
    );
    return judgeSuite(underTest, step, base, { selection, whole, start });
  };

  // The related tests can fail a change early. Only the whole suite can pass it, since one test may break another.
  const related = only ? null : await relatedTests(underTest, base);
  const early = related && (await judge(related));
  const failsEarly = early && (early.introduced.length + early.rewritten.length > 0 || early.fault);
  if (early && !failsEarly) await start.tidy();
  const verdict = failsEarly ? early : await judge(whole);

  for (const key of ["results", "introduced", "preexisting", "altered", "fixed"] as const)
    tally[key].push(...verdict[key]);
  const flaky = [...new Set([...(early?.flaky ?? []), ...verdict.flaky])];
  const wasUnsteady = new Set([...(base?.flaky ?? []), ...baseResults(underTest, base).filter(isFailure).map(testKey)]);
  tally.flaky.push(...flaky);
  tally.unsteady.push(...flaky.filter((key) => !wasUnsteady.has(key)));
  for (const file of verdict.files) tally.files.set(file, step);
  if (verdict.files.length === 0 && verdict.results.length > 0) tally.stalledRunners.push(step);
  tally.firstFailures.push(...(early?.firstFailures ?? []), ...verdict.firstFailures);
  tally.output += verdict.output;
  tally.fault = verdict.fault;
  tally.rewritten = verdict.rewritten;
  if (verdict.problem && base?.problem && !verdict.fault)
    tally.redSteps.push({ step, output: verdict.output, altered: false, hasReported: verdict.complete });
  if (!verdict.complete || only || failsEarly) return;
  tally.finished.push(base);
  if (verdict.exitCode === 0 && !tally.isRed && tally.ran) underTest.succeeded(step);
}

/** The tests that import changed files. Null unless they are a small part of a long suite. */
async function relatedTests(underTest: TreeUnderTest, base: TestStepRecord | undefined): Promise<Selection | null> {
  if (!base?.report || base.report.coverage || base.durationMs < LONG_SUITE_MS) return null;
  const affected = (await underTest.importGraph()).above(underTest.touchedPaths);
  const related = base.report.files.filter((file) => affected.has(underTest.pathOf(file)));
  return related.length === 0 || related.length > base.report.files.length / 3 ? null : { only: [...affected] };
}

async function addCommand({ underTest, tally, step, base, earlier }: TestStep, runsTests: boolean): Promise<void> {
  if (runsTests) {
    underTest.announce(`Running the tests${step.cwd === "." ? "" : ` in ${step.cwd}`}`);
    tally.silentRunners.push(step);
  }
  const start = await FreshStart.mark(underTest, earlier);
  let verdict = await judgeCommand(underTest, step, base);
  tally.output += verdict.output;
  tally.rewritten = await underTest.rewrittenCode();
  if (verdict.fault && runsTests && verdict.exitCode !== null && tally.rewritten.length === 0) {
    underTest.announce("Running the failed tests again");
    await start.rebuild();
    const again = await judgeCommand(underTest, step, base);
    tally.rewritten = await underTest.rewrittenCode();
    if (!again.fault) {
      tally.flaky.push(step.text);
      tally.unsteady.push(step.text);
      verdict = again;
    }
  }
  tally.fault = verdict.fault;
  const lines = cleanLines(verdict.output, underTest.workspace.root);
  if (runsTests && lines.some((line) => /^\s*[1-9]\d* (pending|skip|tests? skipped)/.test(line)))
    tally.skippingRunners.push(step);
  const isIdle = runsTests && countsNoPass(lines);
  tally.countedNoPass ||=
    isIdle && lines.some((line) => /\b[1-9]\d* (pending|fail|skip|tests? (failed|skipped))/.test(line));
  if (verdict.exitCode === 0 && !isIdle) {
    underTest.succeeded(step);
    if (runsTests) tally.silentPasses++;
  }
  if (verdict.exitCode === 0 || verdict.fault) return;
  const altered = valuesIn(lines.slice(1)).some((line) => !base?.values.includes(line));
  tally.redSteps.push({ step, output: verdict.output, altered });
}

/** mocha, ava and bun exit 0 when every test is skipped or none is found, but their totals say so. */
function countsNoPass(lines: readonly string[]): boolean {
  const totals = lines.flatMap((line) => /^\s*(\d+) (passing|pass|tests? passed)\b/.exec(line)?.[1] ?? []);
  return totals.length > 0 && totals.every((total) => total === "0");
}

/**
 * `ranOnBase` is how many tests there would be to run, had the change left them alone. `isMendable` tells a file that
 * waits for code from one that can't load on this machine.
 */
export function testsOutcome(
  tally: TestTally,
  ranOnBase: number,
  isMendable: (unloaded: TestResult) => boolean = () => true,
): Outcome {
  const { output, ran, introduced } = tally;
  const red = (message: string, identities: string[], details: string[]): Outcome =>
    failed("tests", message, { stage: "tests", identities, details }, output);
  const redBy = (failures: TestResult[], message: string): Outcome =>
    red(message, failures.map(testKey), describeFailures(failures, FEEDBACK_LINES - 1));

  if (tally.rewritten.length > 0) return rewriteOutcome("tests", tally.rewritten, "tests", output);
  if (tally.fault) return red(tally.fault.message, tally.fault.identities, tally.fault.details);
  if (introduced.length > 0)
    return redBy(introduced, `The change has ${count(introduced.length, "new test failure")}.`);
  if (!ran && tally.silentPasses === 0) {
    const unloaded = unloadedFiles(tally.results).filter(isMendable);
    // These failures are the base's, so the verdict lists them nowhere else.
    if (unloaded[0]) return redBy(unloaded, `No test ran, because no test file loads. ${whyUnloaded(unloaded[0])}`);
    if (ranOnBase > 0)
      return red(
        `No test ran, though ${ranOnBase} did on the base.`,
        ["none ran"],
        ["Bring the tests back: skipping or removing them proves nothing."],
      );
    if (tally.redSteps.length + tally.preexisting.length === 0)
      return notRun("tests", "The test command found no tests.", output);
  }

  const passes = tally.results.filter(({ status }) => status === "passed").length;
  const same = tally.preexisting.length - tally.altered.length;
  const message = [
    passes > 0 && `${count(passes, "test")} passed.`,
    tally.silentPasses > 0 && "The test command exited with code 0.",
    tally.flaky.length > 0 && `${tally.flaky.length} passed only when tried again.`,
    same > 0 && `${same} failed as on the base.`,
    tally.altered.length > 0 && `${tally.altered.length} failed on the base too, but in another way.`,
    tally.redSteps.length > 0 && `${count(tally.redSteps.length, "command")} failed as on the base.`,
  ]
    .filter(Boolean)
    .join(" ");
  if (tally.preexisting.length + tally.redSteps.length === 0) return passed("tests", message, output);
  return preexisting("tests", message, output, passes + tally.silentPasses > 0);
}
