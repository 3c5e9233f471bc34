import { purposeOf } from "../../project/profile/programs";
import type { Step } from "../../project/profile/scripts";
import { count } from "../../run/text";
import { rewriteOutcome } from "../change-rules";
import { judgeCommand, type CommandFault } from "../checks/command";
import { failed, notRun, passed, preexisting, type Outcome } from "../outcome";
import { cleanLines, FEEDBACK_LINES } from "../output";
import { isWithin } from "../paths";
import type { Trial } from "../trial";
import { describeFailures, whyUnloaded } from "./feedback";
import { affectedFiles } from "./related";
import { hasRun, testKey, unloadedFiles, type TestResult } from "./report";
import { EVERY_FILE, isSuite, type Selection } from "./run-suite";
import { judgeSuite, type TestStepRecord } from "./suite";

/** Running the related tests first costs a second start of the runner, which only a long suite can win back. */
const LONG_SUITE_MS = 10_000;

/** What the steps of the test command found, so far. */
export class TestTally {
  readonly results: TestResult[] = [];
  readonly introduced: TestResult[] = [];
  readonly preexisting: TestResult[] = [];
  readonly fixed: TestResult[] = [];
  readonly flaky: string[] = [];
  /** The base's records of the suites that ran all their files. */
  readonly finished: (TestStepRecord | undefined)[] = [];
  /** Runners that give no report, and passed. */
  silentPasses = 0;
  /** Steps that failed as a whole, as they do on the base. */
  redSteps = 0;
  fault: CommandFault | null = null;
  rewritten: string[] = [];
  output = "";

  constructor(readonly structured: boolean) {}

  get isRed(): boolean {
    return this.introduced.length > 0 || this.fault !== null || this.rewritten.length > 0;
  }

  /** Null if no runner could count them. */
  get ran(): number | null {
    return this.structured ? this.results.filter(hasRun).length : null;
  }
}

/** Whether a step without a report runs tests, as opposed to building what they need. */
export function isSilentRunner(step: Step, steps: readonly Step[]): boolean {
  const known = steps.some((each) => isSuite(each) || purposeOf(each) === "test");
  return !isSuite(step) && purposeOf(step) === (known ? "test" : "other");
}

/** Runs the test command step by step, up to the first new failure. With `only`, runners are kept to those files. */
export async function runTests(
  trial: Trial,
  base: readonly TestStepRecord[],
  only?: readonly string[],
): Promise<TestTally> {
  const steps = await trial.steps(trial.snapshot.profile.test);
  const tally = new TestTally(steps.some(isSuite));
  for (const [index, step] of steps.entries()) {
    if (tally.isRed) break;
    if (trial.hasDeleted(step)) tally.finished.push(base[index]);
    else if (!isSuite(step)) await addCommand(trial, tally, step, base[index], isSilentRunner(step, steps));
    else if (only && !mayHold(step, base[index], only)) continue;
    else if (await addSuite(trial, tally, step, base[index], only)) tally.finished.push(base[index]);
  }
  return tally;
}

/** Spares the start of a runner in a package that has none of these files. */
export function mayHold({ cwd }: Step, base: TestStepRecord | undefined, files: readonly string[]): boolean {
  const inside = (file: string): boolean => isWithin(cwd, file);
  return files.some(inside) || !base?.report?.files.every(inside);
}

/** Returns whether every file of the suite ran. */
async function addSuite(
  trial: Trial,
  tally: TestTally,
  step: Step,
  base: TestStepRecord | undefined,
  only: readonly string[] | undefined,
): Promise<boolean> {
  const parts = only ? [{ only }] : await partsOf(trial, base);
  let complete = true;
  let green = true;
  for (const selection of parts) {
    if (tally.isRed) return false;
    const which = "only" in selection ? "related " : parts.length > 1 ? "other " : "";
    trial.announce(`Running the ${which}tests${step.cwd === "." ? "" : ` in ${step.cwd}`}`);
    const verdict = await judgeSuite(trial, step, base, selection);
    for (const key of ["results", "introduced", "preexisting", "fixed"] as const)
      for (const result of verdict[key]) tally[key].push(result);
    tally.flaky.push(...verdict.flaky);
    tally.output += verdict.output;
    tally.fault = verdict.fault;
    tally.rewritten = verdict.rewritten;
    complete &&= verdict.complete;
    green &&= verdict.exitCode === 0;
  }
  if (base?.problem && !tally.fault && !(green && complete)) tally.redSteps++;
  if (green && complete && !only && !tally.isRed && tally.ran) trial.succeeded(step);
  return complete && !only;
}

async function partsOf(trial: Trial, base: TestStepRecord | undefined): Promise<Selection[]> {
  if (!base?.report || base.report.coverage || base.durationMs < LONG_SUITE_MS) return [EVERY_FILE];
  const affected = await affectedFiles(trial);
  const related = base.report.files.filter((file) => affected.has(trial.pathOf(file)));
  if (related.length === 0 || related.length > base.report.files.length / 2) return [EVERY_FILE];
  return [{ only: [...affected] }, { except: [...affected] }];
}

async function addCommand(
  trial: Trial,
  tally: TestTally,
  step: Step,
  base: TestStepRecord | undefined,
  runsTests: boolean,
): Promise<void> {
  if (runsTests) trial.announce(`Running the tests${step.cwd === "." ? "" : ` in ${step.cwd}`}`);
  const untracked = await trial.workspace.checkout.untrackedPaths();
  let verdict = await judgeCommand(trial, step, base);
  tally.output += verdict.output;
  tally.rewritten = await trial.rewrittenFiles();
  if (verdict.fault && runsTests && verdict.exitCode !== null && tally.rewritten.length === 0) {
    trial.announce("Running the failed tests again");
    await trial.restore(untracked);
    const again = await judgeCommand(trial, step, base);
    tally.rewritten = await trial.rewrittenFiles();
    if (!again.fault) {
      tally.flaky.push(step.text);
      verdict = again;
    }
  }
  tally.fault = verdict.fault;
  if (verdict.exitCode === 0 && !(runsTests && countsNoPass(cleanLines(verdict.output, trial.workspace.root)))) {
    trial.succeeded(step);
    if (runsTests) tally.silentPasses++;
  }
  if (verdict.exitCode !== 0 && !verdict.fault) tally.redSteps++;
}

/** mocha, ava and bun exit 0 when every test is skipped or none is found, but their totals say so. */
function countsNoPass(lines: readonly string[]): boolean {
  const totals = lines.flatMap((line) => /^\s*(\d+) (passing|pass|tests? passed)\b/.exec(line)?.[1] ?? []);
  return totals.length > 0 && totals.every((total) => total === "0");
}

/** `ranOnBase` is how many tests there would be to run, had the change left them alone. */
export function testsOutcome(tally: TestTally, ranOnBase: number): Outcome {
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
    const unloaded = unloadedFiles(tally.results);
    // These failures are the base's, so the verdict lists them nowhere else.
    if (unloaded[0]) return redBy(unloaded, `No test ran, because no test file loads. ${whyUnloaded(unloaded[0])}`);
    if (ranOnBase > 0)
      return red(
        `No test ran, though ${ranOnBase} did on the base.`,
        ["none ran"],
        ["Bring the tests back: skipping or removing them proves nothing."],
      );
    if (tally.redSteps === 0) return notRun("tests", "The test command found no tests.", output);
  }

  const passes = tally.results.filter(({ status }) => status === "passed").length;
  const message = [
    passes > 0 && `${count(passes, "test")} passed.`,
    tally.silentPasses > 0 && "The test command exited with code 0.",
    tally.flaky.length > 0 && `${tally.flaky.length} passed only when tried again.`,
    tally.preexisting.length > 0 && `${tally.preexisting.length} failed as on the base.`,
    tally.redSteps > 0 && `${count(tally.redSteps, "command")} failed as on the base.`,
  ]
    .filter(Boolean)
    .join(" ");
  if (tally.preexisting.length + tally.redSteps === 0) return passed("tests", message, output);
  return preexisting("tests", message, output, passes + tally.silentPasses > 0);
}
