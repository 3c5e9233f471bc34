import type { ShellStep } from "../../repository/profile/scripts";
import { rewriteOutcome } from "../change-rules";
import { failed, passed, preexisting, type Fault, type Outcome } from "../outcome";
import type { TreeUnderTest } from "../tree-under-test";
import { describeStep, judgeCommand, type CommandRecord, type RedStep } from "./command";

export interface CommandCheck {
  name: string;
  stage: Fault["stage"];
  steps: readonly ShellStep[];
  /** How each step went on the base. */
  base: readonly CommandRecord[];
}

/** Each step is compared by itself: in `a && b`, an `a` that is red on the base would otherwise hide `b` for good. */
export async function checkCommands(
  underTest: TreeUnderTest,
  { name, stage, steps, base }: CommandCheck,
): Promise<Outcome> {
  const excused: RedStep[] = [];
  let output = "";
  for (const [index, step] of steps.entries()) {
    if (underTest.hasDeleted(step)) continue;
    const verdict = await judgeCommand(underTest, step, base[index]);
    output += verdict.output;
    if (verdict.fault) return failed(name, verdict.fault.message, { stage, ...verdict.fault }, output);
    if (verdict.exitCode === 0) underTest.succeeded(step);
    else excused.push({ step, output: verdict.output, altered: false });
  }
  const rewritten = await underTest.rewrittenCode();
  if (rewritten.length > 0) return rewriteOutcome(name, rewritten, stage, output);
  if (excused.length === 0) return passed(name, "Exited with code 0.", output);
  const message = `${excused.map(({ step }) => describeStep(step)).join(" and ")} failed as on the base, with nothing new in the output.`;
  return { ...preexisting(name, message, output, false), redSteps: excused };
}
