import { refuse } from "../base/errors";
import type { Attachment } from "../model/attachment";
import { deltaBetween, sameFiles, type FileChange } from "../model/change";
import { grantAttempt } from "./budget";
import { openCheckpoint } from "./decisions";
import type { EventOf, RunEvent } from "./events";
import { builtinOf, hasEnded, isAcp, type AttemptResult, type RunState } from "./state";
import { stopCall } from "./under-way";

// How a person steps into a run without answering its question. Whatever they change goes through the gate again.

export function maySendNote({ agent, status, phase, checkpoint, review }: RunState): boolean {
  if (!agent || review.approval || phase === "commit" || status === "blocked" || hasEnded(status)) return false;
  return checkpoint?.kind !== "plan";
}

export function sendNote(run: RunState, text: string, attachments?: Attachment[]): RunEvent[] {
  if (!maySendNote(run)) refuse(`The agent of run ${run.id} is not at work: give your note with your answer instead.`);
  const isBriefed = isAcp(run) ? run.agent.briefed : builtinOf(run)?.conversation?.briefed;
  const isWithinAttempt = run.phase !== "verify" && isBriefed;
  return [{ type: "note.sent", text, attachments }, ...(isWithinAttempt ? [] : grantAttempt(run))];
}

/** The checkpoint names the files that the person saw, so a stale page can't mark newer ones. */
export function markViewed(
  run: RunState,
  { checkpointId, paths, viewed }: { checkpointId: string; paths: string[]; viewed: boolean },
): RunEvent[] {
  openCheckpoint(run, checkpointId);
  return [{ type: "files.viewed", paths, viewed }];
}

export function mayReplace({ status, landing, stop, change, source, delivery, pull }: RunState): boolean {
  if (source.kind === "builtin" && source.question) return false;
  // A status is for the very commit that the pull request has, and its files are set only once a round has read them.
  if (landing?.isPushed || (delivery?.pull?.existing && !pull?.round?.head)) return false;
  // A blocked merge has changed nothing, unless its push may have gone through.
  return !hasEnded(status) && change.base !== null && (!landing || (stop?.reason === "merge" && !stop.mayHaveLanded));
}

function resultOf({ work: { results } }: RunState, attempt: number): AttemptResult | undefined {
  return results.find((result) => result.attempt === attempt);
}

export function mayRewind(run: RunState, attempt: number): boolean {
  const files = resultOf(run, attempt)?.files ?? null;
  return run.agent !== null && mayReplace(run) && files !== null && !sameFiles(files, run.change.files);
}

export function rewind(run: RunState, attempt: number, note: string): RunEvent[] {
  const { files, summary } = resultOf(run, attempt) ?? {};
  if (!files || !mayRewind(run, attempt)) {
    refuse(`Run ${run.id} can't go back to attempt ${attempt}: choose one that its page offers.`);
  }
  const told = `A person put the files back as they were after attempt ${attempt}. Your later edits are gone.`;
  return [
    ...replaceChange(run, { by: "rewind", files, summary, told, reason: `A person went back to attempt ${attempt}.` }),
    ...(note ? [{ type: "note.sent", text: note } as const, ...grantAttempt(run)] : []),
  ];
}

export interface Replacement {
  by: EventOf<"change.replaced">["by"];
  files: readonly FileChange[];
  /** The commit that the files are changes to, if it is no longer the run's base. */
  base?: string;
  /** The account of these files. By default the agent's, with a line on what was done to them since. */
  summary?: string;
  /** For the agent, should it be called on again. */
  told: string;
  reason: string;
}

export function replaceChange(run: RunState, replacement: Replacement): RunEvent[] {
  const { by, files, base, told, reason, summary = `${run.change.summary}\n\n${reason}`.trim() } = replacement;
  if (!mayReplace(run)) refuse(`Run ${run.id} is ${run.status}, and its files can't be changed now.`);
  return [
    ...stopCall(run),
    { type: "change.replaced", by, summary },
    base === undefined || base === run.change.base
      ? { type: "files.changed", ...deltaBetween(run.change.files, files) }
      : { type: "change.rebased", base, files: [...files], conflicts: [] },
    ...(run.agent ? [{ type: "note.added", text: told } as const] : []),
    { type: "phase.entered", phase: "verify", reason },
  ];
}
