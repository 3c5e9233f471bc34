import { purposeOf } from "../../repository/profile/programs";
import type { ShellStep } from "../../repository/profile/scripts";
import { rewriteOutcome } from "../change-rules";
import { failed, passed, type Outcome } from "../outcome";
import { FEEDBACK_LINES } from "../output";
import { describeFailures } from "../suites/feedback";
import { hasRun, isFailure, testKey } from "../suites/report";
import { EVERY_FILE, isSuite, runSuite } from "../suites/run-suite";
import { timeoutAfter, type TreeUnderTest } from "../tree-under-test";
import { describeStep, howItEnded, judgeCommand, transcript, wholeFault, type CommandVerdict } from "./command";

/** The task's own command, which nothing on the base excuses. What has just passed as another check isn't run again. */
export async function checkAcceptance(underTest: TreeUnderTest, command: string): Promise<Outcome> {
  const all = await underTest.steps(command);
  const last = all.findLastIndex((step) => !underTest.hasSucceeded(step));
  // A step before one that has to run may build what it needs, as `tsc` does only when it is run as written.
  const steps = all.slice(0, last + 1).filter((step) => !(underTest.hasSucceeded(step) && purposeOf(step) === "test"));
  if (steps.length === 0) return passed("accept", "Its commands have passed as other checks.");

  underTest.announce("Running the acceptance command");
  let output = "";
  for (const step of steps) {
    const verdict = await (isSuite(step) ? judgeRunner(underTest, step) : judgeCommand(underTest, step, undefined));
    output += verdict.output;
    if (verdict.fault) return failed("accept", verdict.fault.message, { stage: "checks", ...verdict.fault }, output);
  }
  const rewritten = await underTest.rewrittenCode();
  if (rewritten.length > 0) return rewriteOutcome("accept", rewritten, "checks", output);
  return passed("accept", "Exited with code 0.", output);
}

/** A runner also exits 0 when it finds no test, or when a test ends its process. */
async function judgeRunner(underTest: TreeUnderTest, step: ShellStep): Promise<CommandVerdict> {
  const { result, report } = await runSuite(underTest, step, { selection: EVERY_FILE, timeoutMs: timeoutAfter(null) });
  const verdict = { exitCode: result.exitCode, output: transcript(step, result) };
  const failures = report.results.filter(isFailure);
  if (failures.length > 0) {
    const message = `The acceptance command must pass, and ${describeStep(step)} has failures.`;
    const details = describeFailures(failures, FEEDBACK_LINES - 1);
    return { ...verdict, fault: { message, identities: failures.map(testKey), details } };
  }
  if (result.exitCode !== 0) return { ...verdict, fault: wholeFault(underTest, step, result) };
  if (report.complete && report.results.some(hasRun)) return { ...verdict, fault: null };
  const how = report.complete ? "ran no test" : `${howItEnded(result)} before it had reported on its tests`;
  return { ...verdict, fault: wholeFault(underTest, step, result, how) };
}
