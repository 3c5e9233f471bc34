import { count } from "../../base/text";
import type { Route } from "../../model/conversation";
import { outOfAttempts, overBudget } from "../budget";
import type { BuiltinRun } from "../state";
import { ask, block, enter, record, type Step } from "../step";
import { needsCompaction } from "./context-budget";
import { judgeRepetition } from "./loops";
import { retryDelay } from "./retry";

const MOST_MALFORMED_REPLIES = 3;

/** The part of `nextStep` for the phases in which the agent works. */
export function nextBuiltinStep(run: BuiltinRun): Step {
  if (run.phase !== "retrieve") return converse(run);
  if (!run.agent.workingSet) return { kind: "retrieve" };
  return enter("edit", `The working set holds ${count(run.agent.workingSet.length, "file")}.`);
}

/** What comes between a green gate and the merge checkpoint, if the run has a model for summaries. */
export function summaryStep(run: BuiltinRun): Step | null {
  // What a person has set or approved stays as they left it, and a summary is not worth a stop.
  return run.agent.wantsSummary && !run.change.handEdited && !run.review.approval && !overBudget(run)
    ? { kind: "summarize" }
    : null;
}

function converse(run: BuiltinRun): Step {
  const { agent, work } = run;
  const { conversation } = agent;
  if (!conversation) {
    const exhausted = outOfAttempts(run);
    return exhausted ? block("attempts", exhausted) : { kind: "openConversation", route: routeFor(run) };
  }
  if (conversation.pending[0]) return { kind: "runTool", call: conversation.pending[0] };
  if (conversation.concluded && !work.unheard) {
    if (run.phase === "edit") return enter("verify", "The agent says it has finished. The checks decide.");
    if (run.task.reviewPlan && work.plan) return ask({ kind: "plan", plan: work.plan });
    return enter("retrieve", `The plan names ${count(work.plan?.files.length ?? 0, "file")}.`);
  }
  if (agent.malformedReplies >= MOST_MALFORMED_REPLIES) {
    return block(
      "format",
      `The model gave ${agent.malformedReplies} unusable replies in a row. It may not support tools.`,
    );
  }
  const repetition = judgeRepetition(agent.repetition, run.phase === "plan" ? "plan" : "edit");
  if (repetition && "stop" in repetition && !work.unheard) return block("loop", repetition.stop);
  const delayMs = retryDelay(agent.modelFailures);
  if (delayMs === null) return block("provider", agent.modelFailures.at(-1)?.message ?? "");
  if (needsCompaction(agent, conversation)) return { kind: "compact" };
  const over = overBudget(run, delayMs);
  if (over) return block("budget", over);
  if (repetition && "hint" in repetition) return record({ type: "loop.noticed", hint: repetition.hint });
  return { kind: "askModel", delayMs };
}

function routeFor(run: BuiltinRun): Route {
  if (run.phase === "plan") return "plan";
  // Only a first attempt at a plan has a fresh working set.
  return run.agent.workingSet ? "generate" : "fix";
}
