import type { GateContext } from "../context";
import { failed, passed, type Outcome } from "../outcome";
import { cleanLines, excerpt, FEEDBACK_LINES } from "../output";
import type { TreeUnderTest } from "../tree-under-test";

/** A check that is no command, and that the gate's caller makes. Nothing on the base excuses its failure. */
export interface OutsideCheck {
  name: string;
  /** The workspace holds the candidate. `what` names whoever judged it. */
  run(context: GateContext): Promise<{ passed: boolean; what: string; output: string }>;
}

export async function checkOutside(underTest: TreeUnderTest, check: OutsideCheck): Promise<Outcome> {
  underTest.announce(`Running ${check.name}`);
  // What earlier checks left behind is no part of the candidate.
  await underTest.load();
  const { what, output, ...result } = await check.run(underTest.context);
  if (result.passed) return passed(check.name, `${what} passed it.`, output);
  const details = excerpt(cleanLines(output, underTest.workspace.root), FEEDBACK_LINES - 1);
  return failed(check.name, `${what} did not pass it.`, { stage: "checks", identities: details, details }, output);
}
