import type { FileChange } from "../model/change";
import type { EventOf } from "./events";
import type { Patch } from "./patch";
import { speaksForAuthor } from "./powers";
import type { AgentRun, RunState } from "./state";

/** What a run is called in JSON and on pages. */
export type RunKind = "task" | "question" | "review" | "undo";

/** A task whose goal turned out to be a question is one from then on. */
export function kindOf({ source, status, landed }: RunState): RunKind {
  if (source.kind === "branch") return "review";
  if (source.kind === "undo") return "undo";
  return source.question || (status === "done" && !landed) ? "question" : "task";
}

/** The agent has been sent back to a change that passed, and has left its files as they were. */
export function isStillGreen({ phase, gate }: RunState): boolean {
  return phase === "edit" && gate.kind === "judged" && gate.result.verdict.passed;
}

/** Whether words alone may end the agent's turn. They never stand in for a criterion that a person gave. */
export function mayAnswer(run: AgentRun): boolean {
  if (run.source.question || isStillGreen(run)) return true;
  return !run.work.plan && run.change.files.length === 0 && run.task.doneBy === "agent";
}

/** A question about a run works among that run's files, which are no change of its own. */
export function ownFiles(run: RunState): readonly FileChange[] {
  return kindOf(run) === "question" ? [] : run.change.files;
}

/** Keeps a question about the run for the agent's next turn. */
export function withQuestion(run: AgentRun, { runId, deleted, person }: EventOf<"question.asked">): Patch {
  if (deleted) return {};
  // What may merge on its author's word alone must not be steered by anyone else's.
  if (!speaksForAuthor(run, person) && run.task.yes && !run.review.byPerson) return {};
  return { agent: { untoldQuestions: [...run.agent.untoldQuestions, runId] } };
}

/** How an agent is told of a question that was asked about its run. */
export const asideOf = (question: string, answer: string): string => `Question: ${question}\nAnswer: ${answer}`;
