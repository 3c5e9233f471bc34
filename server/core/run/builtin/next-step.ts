import { count } from "../../base/text";
import type { Route } from "../../model/conversation";
import { afterEditing, beforeAsking } from "../agent-steps";
import { outOfAttempts } from "../budget";
import type { BuiltinRun } from "../state";
import { ask, block, enter, record, type Step } from "../step";

const MOST_MALFORMED_REPLIES = 3;

/** The part of `nextStep` for the phases in which the agent works. */
export function nextBuiltinStep(run: BuiltinRun): Step {
  if (run.phase !== "retrieve") return converse(run);
  return run.agent.retrieved ? enter("edit", "The agent may edit now.") : { kind: "retrieve" };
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
  const next = beforeAsking(run, turn);
  if ("kind" in next) return next;
  if (conversation.rulesDue.length > 0) return { kind: "showRules", folders: conversation.rulesDue };
  return { kind: "askModel", ...next };
}

function afterTurn(run: BuiltinRun): Step {
  const { answer, plan } = run.work;
  if (run.phase === "edit") return afterEditing(run);
  if (answer !== null) return record({ type: "run.answered" });
  if (run.task.reviewPlan && plan) return ask({ kind: "plan", plan });
  return enter("retrieve", `The plan names ${count(plan?.files.length ?? 0, "file")}.`);
}

function routeFor({ phase, agent }: BuiltinRun): Route {
  if (phase === "plan") return "plan";
  return agent.retrieved ? "generate" : "fix";
}
