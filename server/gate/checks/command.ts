import { z } from "zod";
import type { Step } from "../../project/profile/scripts";
import { count, firstLine } from "../../run/text";
import type { CommandResult } from "../../sandbox/command";
import { cleanLines, excerpt, FEEDBACK_LINES } from "../output";
import { timeoutAfter, type Trial } from "../trial";
import { complaintsIn, newComplaints, type Complaint } from "./complaints";

/** How one command went on the base. */
export const CommandRecord = z.object({
  exitCode: z.number().nullable(),
  durationMs: z.number(),
  /** Empty if it passed. */
  complaints: z.array(z.string()),
});
export type CommandRecord = z.infer<typeof CommandRecord>;

export interface CommandFault {
  message: string;
  identities: string[];
  details: string[];
}

export interface CommandVerdict {
  exitCode: number | null;
  output: string;
  /** Null if it passed, or failed just as it does on the base. */
  fault: CommandFault | null;
}

export function describeStep({ cwd, text }: Step): string {
  return `\`${firstLine(text)}\`${cwd === "." ? "" : ` in ${cwd}`}`;
}

export function transcript({ text }: Step, { output }: CommandResult): string {
  return `$ ${text}\n${output}`;
}

export function recordOf(trial: Trial, result: CommandResult): CommandRecord {
  const complaints = result.exitCode === 0 ? [] : complaintsOf(trial, result).map(({ key }) => key);
  return { exitCode: result.exitCode, durationMs: result.durationMs, complaints };
}

/** Runs a command that is known only by its exit code and output. With no `base`, any failure counts. */
export async function judgeCommand(trial: Trial, step: Step, base: CommandRecord | undefined): Promise<CommandVerdict> {
  const result = await trial.run(step, { timeoutMs: timeoutAfter(base) });
  const verdict = { exitCode: result.exitCode, output: transcript(step, result) };
  if (result.exitCode === 0) return { ...verdict, fault: null };
  // A lower code may be progress: mocha exits with its number of failures.
  if (!base?.exitCode || result.exitCode === null || result.exitCode > base.exitCode)
    return { ...verdict, fault: wholeFault(trial, step, result) };

  const moved = trial.changes.filter(({ status }) => status === "renamed");
  const known = base.complaints.map((key) =>
    moved.reduce((text, file) => text.replace(file.oldPath, () => file.path), key),
  );
  const added = newComplaints(known, complaintsOf(trial, result));
  if (added.length === 0) return { ...verdict, fault: null };
  const message = `${describeStep(step)} fails on the base too, but its output has ${count(added.length, "new line")}.`;
  return {
    ...verdict,
    fault: { message, identities: added.map(({ key }) => key), details: added.map(({ text }) => text) },
  };
}

/** A failure that nothing on the base excuses, with the command's output as its explanation. */
export function wholeFault(trial: Trial, step: Step, result: CommandResult, how = howItEnded(result)): CommandFault {
  const keys = result.timedOut ? [] : complaintsOf(trial, result).map(({ key }) => key);
  return {
    message: `${describeStep(step)} ${how}.`,
    identities: keys.length > 0 ? keys : [step.text],
    details: excerpt(cleanLines(result.output, trial.workspace.root), FEEDBACK_LINES - 2),
  };
}

export function howItEnded({ exitCode, timedOut, durationMs }: CommandResult): string {
  if (timedOut)
    return `was stopped after ${count(Math.round(durationMs / 1000), "second")}: look for a loop or a wait that never ends`;
  return exitCode === null ? "was killed" : `exited with code ${exitCode}`;
}

function complaintsOf(trial: Trial, { output }: CommandResult): Complaint[] {
  return complaintsIn(cleanLines(output, trial.workspace.root), (path) => trial.files.has(path));
}
