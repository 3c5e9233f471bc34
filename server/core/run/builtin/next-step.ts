import { count } from "../../base/text";
import { SCRIPTED_MODEL, type Route } from "../../model/conversation";
import { isStillGreen } from "../answering";
import { outOfAttempts, overBudget } from "../budget";
import { hasSubject } from "../commit-message";
import type { BuiltinRun } from "../state";
import { ask, block, enter, record, type Step } from "../step";
import { judgeRepetition } from "./loops";
import { retryDelay } from "./retry";

const MOST_MALFORMED_REPLIES = 3;

/** The part of `nextStep` for the phases in which the agent works. */
export function nextBuiltinStep(run: BuiltinRun): Step {
  if (run.phase !== "retrieve") return converse(run);
  return run.agent.retrieved ? enter("edit", "The agent may edit now.") : { kind: "retrieve" };
}

/** What comes between a green gate and the merge checkpoint, where the agent's own account can't be the commit message. */
export function summaryStep(run: BuiltinRun): Step | null {
  const { account } = run.agent;
  if (run.task.model === SCRIPTED_MODEL) return null;
  // What a person has written or approved stays as they left it, and a message is not worth a stop.
  if (account === "final" || run.review.ownMessage || run.review.approval || overBudget(run)) return null;
  return account === "doubtful" || !hasSubject(run) ? { kind: "summarize" } : null;
}

function converse(run: BuiltinRun): Step {
  const { agent, work } = run;
  const { conversation } = agent;
  if (!conversation?.briefed) {
    const exhausted = outOfAttempts(run);
    return exhausted ? block("attempts", exhausted) : { kind: "brief", route: routeFor(run) };
  }
  const hasConcluded = conversation.concluded && !work.unheard;
  const mayEditNow = hasConcluded && run.phase === "plan" && work.answer === null && !run.task.reviewPlan;
  if (conversation.pending[0] && !mayEditNow) return { kind: "runTool", call: conversation.pending[0] };
  if (hasConcluded) return afterTurn(run);
  if (agent.malformedReplies >= MOST_MALFORMED_REPLIES) {
    return block(
      "format",
      `The model gave ${agent.malformedReplies} unusable replies in a row. It may not support tools.`,
    );
  }
  const turn = run.source.question ? "answer" : run.phase === "plan" ? "plan" : "edit";
  const repetition = judgeRepetition(agent.repetition, turn);
  if (repetition && "stop" in repetition && !work.unheard) return block("loop", repetition.stop);
  const delayMs = retryDelay(agent.modelFailures);
  if (delayMs === null) return block("provider", agent.modelFailures.at(-1)?.message ?? "");
  const over = overBudget(run, delayMs);
  if (over) return block("budget", over);
  if (repetition && "hint" in repetition) return record({ type: "loop.noticed", hint: repetition.hint });
  if (conversation.rulesDue.length > 0) return { kind: "showRules", folders: conversation.rulesDue };
  return { kind: "askModel", delayMs };
}

function afterTurn(run: BuiltinRun): Step {
  const { answer, plan } = run.work;
  if (run.phase === "edit") {
    return answer !== null && isStillGreen(run)
      ? enter("commit", "The agent answered and changed nothing, so the verdict stands.")
      : enter("verify", "The agent says it has finished. The checks decide.");
  }
  if (answer !== null) return record({ type: "run.answered" });
  if (run.task.reviewPlan && plan) return ask({ kind: "plan", plan });
  return enter("retrieve", `The plan names ${count(plan?.files.length ?? 0, "file")}.`);
}

function routeFor({ phase, agent }: BuiltinRun): Route {
  if (phase === "plan") return "plan";
  return agent.retrieved ? "generate" : "fix";
}
