import { z } from "zod";
import { count, firstLine } from "../../core/base/text";
import { programOf } from "../../repository/profile/programs";
import type { ShellStep } from "../../repository/profile/scripts";
import type { CommandResult } from "../../sandbox/command";
import { cleanLines, excerpt, FEEDBACK_LINES } from "../output";
import { timeoutAfter, type TreeUnderTest } from "../tree-under-test";
import { complaintsIn, newComplaints, valuesIn, type Complaint } from "./complaints";
import { listProblems } from "./listing";
import { grownTotal, totalsIn } from "./totals";

/** How one command went on the base. */
export const CommandRecord = z.object({
  exitCode: z.number().nullable(),
  durationMs: z.number(),
  /** Empty if it passed, as are the next two. */
  complaints: z.array(z.string()),
  totals: z.record(z.string(), z.number()),
  /** The lines that give expected and actual values. */
  values: z.array(z.string()),
  /** The complaints are from a linter's own list, and not from its usual output. */
  listed: z.boolean(),
});
export type CommandRecord = z.infer<typeof CommandRecord>;

export interface CommandFault {
  message: string;
  identities: string[];
  details: string[];
}

/** A step that failed as a whole, as it does on the base. */
export interface RedStep {
  step: ShellStep;
  output: string;
  /** Its tests give other values than on the base. */
  altered: boolean;
  /** It has told of every test, and fails for another reason, such as its coverage. */
  hasReported?: boolean;
}

export interface CommandVerdict {
  exitCode: number | null;
  output: string;
  /** Null if it passed, or failed just as it does on the base. */
  fault: CommandFault | null;
}

export function describeStep({ cwd, text }: ShellStep): string {
  return `\`${firstLine(text)}\`${cwd === "." ? "" : ` in ${cwd}`}`;
}

export function transcript({ text }: ShellStep, { output }: CommandResult): string {
  return `$ ${text}\n${output}`;
}

/** A runner that stops at a test which is red on the base would hide every test after it. */
export function withoutBail(step: ShellStep): ShellStep {
  const takesFlag = programOf(step) === "mocha" && !step.words.includes("--");
  return takesFlag ? { ...step, text: `${step.text} --no-bail` } : step;
}

export function recordOf(underTest: TreeUnderTest, result: CommandResult): CommandRecord {
  const lines = result.exitCode === 0 ? [] : cleanLines(result.output, underTest.workspace.root);
  return {
    exitCode: result.exitCode,
    durationMs: result.durationMs,
    complaints: complaintsIn(lines, (path) => underTest.files.has(path)).map(({ key }) => key),
    totals: totalsIn(lines),
    values: valuesIn(lines),
    listed: false,
  };
}

/** Records a check that is red on the base. A linter that can list its problems is recorded by that list. */
export async function recordRedCheck(
  underTest: TreeUnderTest,
  step: ShellStep,
  result: CommandResult,
): Promise<CommandRecord> {
  const record = recordOf(underTest, result);
  const list = await listProblems(underTest, step, timeoutAfter(result));
  return list ? { ...record, complaints: list.complaints.map(({ key }) => key), listed: true } : record;
}

/** Runs a command that is known only by its exit code and output. With no `base`, any failure counts. */
export async function judgeCommand(
  underTest: TreeUnderTest,
  step: ShellStep,
  base: CommandRecord | undefined,
): Promise<CommandVerdict> {
  const timeoutMs = timeoutAfter(base);
  const list = base?.listed ? await listProblems(underTest, step, timeoutMs) : null;
  const result = list?.result ?? (await underTest.run(withoutBail(step), { timeoutMs }));
  const verdict = { exitCode: result.exitCode, output: transcript(step, result) };
  if (result.exitCode === 0) return { ...verdict, fault: null };
  // A lower code may be progress: mocha exits with its number of failures.
  if (!base?.exitCode || result.exitCode === null || result.exitCode > base.exitCode || (base.listed && !list))
    return { ...verdict, fault: wholeFault(underTest, step, result) };

  const moved = underTest.changes.filter(({ status }) => status === "renamed");
  const known = base.complaints.map((key) =>
    moved.reduce((text, file) => text.replace(file.oldPath, () => file.path), key),
  );
  const added = newComplaints(known, list?.complaints ?? complaintsOf(underTest, result));
  if (added.length > 0) {
    const message = `${describeStep(step)} fails on the base too, but its output has ${count(added.length, "new line")}.`;
    return {
      ...verdict,
      fault: { message, identities: added.map(({ key }) => key), details: added.map(({ text }) => text) },
    };
  }
  const grown = list ? undefined : grownTotal(base.totals, recordOf(underTest, result).totals);
  if (!grown) return { ...verdict, fault: null };
  const how = `fails on the base too, but a count that was ${grown.before} there is ${grown.after} now`;
  return { ...verdict, fault: wholeFault(underTest, step, result, how) };
}

/** A failure that nothing on the base excuses, with the command's output as its explanation. */
export function wholeFault(
  underTest: TreeUnderTest,
  step: ShellStep,
  result: CommandResult,
  how = howItEnded(result),
): CommandFault {
  const keys = result.timedOut ? [] : complaintsOf(underTest, result).map(({ key }) => key);
  return {
    message: `${describeStep(step)} ${how}.`,
    identities: keys.length > 0 ? keys : [step.text],
    details: excerpt(cleanLines(result.output, underTest.workspace.root), FEEDBACK_LINES - 2),
  };
}

export function howItEnded({ exitCode, timedOut, durationMs }: CommandResult): string {
  if (timedOut)
    return `was stopped after ${count(Math.round(durationMs / 1000), "second")}: look for a loop or a wait that never ends`;
  return exitCode === null ? "was killed" : `exited with code ${exitCode}`;
}

function complaintsOf(underTest: TreeUnderTest, { output }: CommandResult): Complaint[] {
  return complaintsIn(cleanLines(output, underTest.workspace.root), (path) => underTest.files.has(path));
}
