import { refuse, UserFacingError } from "../base/errors";
import type { Attachment } from "../model/attachment";
import { describeFeedback, type Answer, type Checkpoint } from "../model/checkpoint";
import { missingConfirmations } from "../model/confirmations";
import { NEW_LOCAL_BRANCH } from "../model/delivery";
import { describeDone, type Done, type Limits } from "../model/task";
import { kindOf } from "./answering";
import { grantAttempt, outOfAttempts, overBudget } from "./budget";
import type { RunEvent } from "./events";
import { leaveConcerns, newConcerns } from "./pull/concerns";
import { builtinOf, hasEnded, isAcp, type RunState } from "./state";
import { stopCall } from "./under-way";

// What people can ask of a run. Every door calls these, so the rules are the same in the browser and the terminal.

export function openCheckpoint({ id, status, checkpoint }: RunState, checkpointId: string): Checkpoint {
  if (checkpoint?.id === checkpointId) return checkpoint;
  const now = checkpoint ? `now waits at ${checkpoint.id}` : `is ${status}`;
  return refuse(`Checkpoint ${checkpointId} is not open: run ${id} ${now}. Look at the run again.`);
}

/** What a person may give along with an answer, or with resuming. */
export interface Extras {
  /** In place of the task's. */
  done?: Done;
  attachments?: Attachment[];
}

export function answerCheckpoint(run: RunState, { done, attachments, ...answer }: Answer & Extras): RunEvent[] {
  const checkpoint = openCheckpoint(run, answer.checkpointId);
  if (done && checkpoint.kind === "merge" && answer.decision !== "revise")
    refuse("The verdict is about what counted as done until now: revise the change, to have it judged anew.");
  const proposed = (checkpoint.kind === "merge" && checkpoint.replies) || [];
  if (answer.replies?.some(({ to }) => !proposed.some((reply) => reply.to === to)))
    refuse("Only the replies that this checkpoint proposes can be edited: look at the run again.");
  const consequences = { approve, revise, reject }[answer.decision](run, checkpoint, { ...answer, done, attachments });
  return [{ type: "checkpoint.answered", ...answer }, ...changeDone(run, done), ...consequences];
}

function changeDone(run: RunState, done: Done | undefined): RunEvent[] {
  if (!done) return [];
  if (kindOf(run) !== "task") refuse(`Run ${run.id} is no task, so nothing counts as done for it.`);
  if (run.landing) refuse(`Run ${run.id} has begun its merge, so what counts as done can't change.`);
  const text = `A person has changed what counts as done. From now on: ${describeDone(done)}`;
  return [
    { type: "done.changed", done },
    { type: "note.added", text },
  ];
}

const JUDGE_ANEW: RunEvent = {
  type: "phase.entered",
  phase: "verify",
  reason: "A person changed what counts as done.",
};

function approve(run: RunState, checkpoint: Checkpoint, { confirmed, scripts = [] }: Answer): RunEvent[] {
  const offered = checkpoint.kind === "dependency" ? checkpoint.facts.map(({ name }) => name) : [];
  const stranger = scripts.find((name) => !offered.includes(name));
  if (stranger) refuse(`This checkpoint doesn't ask about ${stranger}, so it can't allow its scripts.`);
  if (checkpoint.kind === "plan")
    return [{ type: "phase.entered", phase: "retrieve", reason: "The plan was approved." }];
  if (checkpoint.kind !== "merge") return [];
  if (run.gate.kind !== "judged")
    refuse(`The change of run ${run.id} has no verdict to approve: reject it, or revise it.`);
  const missing = missingConfirmations(run.gate.result.verdict, run.change.files, confirmed);
  if (missing) refuse(`This change has ${missing} to confirm first: do so on its page, or pass --acknowledge.`);
  return [];
}

function revise(
  run: RunState,
  checkpoint: Checkpoint,
  { note, comments = [], done, attachments }: Answer & Extras,
): RunEvent[] {
  const request = describeFeedback({ note, comments });
  if (!request && !done) throw new UserFacingError("usage", "The note is empty: say what should change.");
  if (run.source.kind === "undo") refuse("An undo has no agent to make changes: reject it, and start a task instead.");
  if (checkpoint.kind !== "plan" && checkpoint.kind !== "merge") {
    refuse(`A ${checkpoint.kind} checkpoint can't be revised: approve it, or reject it with a note.`);
  }
  if (!run.agent) {
    if (attachments) refuse("A review has no agent to read files: say it in the note.");
    return [{ type: "run.failed", reason: "revised", message: `A reviewer requested changes.\n${request}` }];
  }
  const isPlan = checkpoint.kind === "plan";
  const isSaid = request !== "" || attachments !== undefined;
  if (!isSaid && !isPlan) return [JUDGE_ANEW];
  const text = `A reviewer read your ${isPlan ? "plan" : "change"} and asks: ${request}`;
  return [
    ...(isSaid ? [{ type: "note.added", text, attachments } as const] : []),
    ...grantAttempt(run),
    { type: "phase.entered", phase: isPlan ? "plan" : "edit", reason: "A reviewer requested changes." },
  ];
}

function reject(run: RunState, checkpoint: Checkpoint, { note }: Answer): RunEvent[] {
  const said = note ? ` They said: ${note}` : "";
  const end = (what: string): RunEvent[] => [
    { type: "run.failed", reason: "rejected", message: `A reviewer rejected ${what}.${said}` },
  ];
  switch (checkpoint.kind) {
    case "sandbox":
      return [{ type: "run.blocked", reason: "environment", message: `There is no sandbox. ${checkpoint.problem}` }];
    case "plan":
      return end("the plan");
    case "merge":
      return end("the change");
    case "dependency":
      // With an agent, the runner undoes the manifests' changes and tells it.
      return run.agent ? [] : end("the change's dependencies");
    case "command": {
      const { callId, command, tool } = checkpoint;
      if (isAcp(run))
        return [{ type: "note.added", text: `A person declined this command: ${command}\nGo on without it.${said}` }];
      const output = `declined: A person declined this ${tool ? "call" : "command"}. Go on without it.${said}`;
      const name = builtinOf(run)?.conversation?.pending[0]?.name ?? "run_command";
      return [{ type: "tool.finished", callId, name, target: tool ? "" : command, error: "declined", output }];
    }
  }
}

/** After these, resuming begins with a request to the model. */
const STOPS_OF_THE_AGENT = ["stuck", "attempts", "budget", "loop", "format"];

export function resumeRun(
  run: RunState,
  request: { note: string; limits: Partial<Limits>; model?: string; asBranch?: boolean } & Extras,
): RunEvent[] {
  const { note, limits, model, asBranch, done, attachments } = request;
  const isSaid = note !== "" || attachments !== undefined;
  const raised = { ...run, limits: { ...run.limits, ...limits } };
  if (run.checkpoint) refuse(`Run ${run.id} waits at checkpoint ${run.checkpoint.id}: approve, revise or reject that.`);
  if (run.status !== "blocked") refuse(`Run ${run.id} is ${run.status}, and only a blocked run can be resumed.`);

  const { reason } = run.stop;
  if (reason === "pull_request") refuse(`The pull request of run ${run.id} has news: look at the run again.`);
  const still =
    (reason === "attempts" && outOfAttempts(raised)) || (STOPS_OF_THE_AGENT.includes(reason) && overBudget(raised));
  // A change that has been judged as it stands needs no agent to be judged anew.
  const isJudgedAnew = done !== undefined && !isSaid && run.gate.kind === "judged";
  if (still && !isJudgedAnew) refuse(`${still} Raise that limit to resume.`);
  if (reason === "question" && !isSaid && !done)
    throw new UserFacingError(
      "usage",
      "The agent asked a question, and the answer is empty: write one, or pass it with --note.",
    );
  if (isSaid && (!run.agent || run.review.approval || run.phase === "commit"))
    refuse(`No agent is at work on run ${run.id} to read a note: resume it without one.`);
  if (asBranch && !mayLandAsBranch(run))
    refuse(`Run ${run.id} has no blocked merge or push that a new branch could stand in for: resume it as it is.`);

  const question = reason === "question" ? run.stop.message : undefined;
  const needsAttempt = !isJudgedAnew && (reason === "stuck" || (isSaid && run.phase === "verify"));
  return [
    ...(isSaid ? [{ type: "note.sent", text: note, question, attachments } as const] : []),
    ...changeDone(run, done),
    ...(asBranch ? [{ type: "delivery.changed", ...NEW_LOCAL_BRANCH } as const] : []),
    { type: "run.resumed", limits: raised.limits, model },
    ...(needsAttempt ? grantAttempt(raised) : []),
    ...(isJudgedAnew ? [JUDGE_ANEW] : []),
  ];
}

/** Nothing of the user's can be in the way of a new local branch, so it is the way round a blocked merge. */
export function mayLandAsBranch({ status, stop, delivery, landing }: RunState): boolean {
  if (status !== "blocked" || stop.reason !== "merge" || stop.mayHaveLanded) return false;
  if (landing?.isPushed || delivery?.pull?.existing) return false;
  return !delivery || delivery.extend || delivery.remote !== null;
}

export function cancelRun(run: RunState): RunEvent[] {
  if (hasEnded(run.status)) refuse(`Run ${run.id} has already ended as ${run.status}.`);
  if (run.stop?.reason === "pull_request")
    return leaveConcerns(
      run,
      newConcerns(run).map(({ key }) => key),
    );
  if (run.landing && run.status !== "blocked") refuse(`Run ${run.id} has begun its merge, which can't be cancelled.`);
  return [...stopCall(run), { type: "run.cancelled" }];
}
