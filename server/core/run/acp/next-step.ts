import { firstLine } from "../../base/text";
import { afterEditing, beforeAsking } from "../agent-steps";
import { isStillGreen } from "../answering";
import { outOfAttempts } from "../budget";
import { judgeRepetition } from "../loops";
import { retryDelay } from "../retry";
import type { AcpRun } from "../state";
import { ask, block, enter, record, type Step } from "../step";

/** An agent often finds its own way round a refused request, as by compacting. */
const OWN_TRIES = 3;

/** The part of `nextStep` for the phases in which an outside agent works. It finds its files by itself. */
export function nextAcpStep(run: AcpRun): Step {
  const { agent, work, phase } = run;
  if (phase === "retrieve") return enter("edit", "The agent may edit now.");
  if (phase === "plan" && !run.task.reviewPlan) {
    return enter(
      "edit",
      work.replanned ? "The agent starts a new conversation." : `The task goes to ${run.source.name}.`,
    );
  }
  if (agent.concluded && !work.unheard) return afterTurn(run);
  const exhausted = !agent.briefed && outOfAttempts(run);
  if (exhausted) return block("attempts", exhausted);
  const next = beforeAsking(run, "outside");
  return "kind" in next ? next : { kind: "takeTurn", ...next };
}

function afterTurn(run: AcpRun): Step {
  const { answer, plan } = run.work;
  if (run.phase === "plan" && plan) return ask({ kind: "plan", plan });
  return answer === null || isStillGreen(run) ? afterEditing(run) : record({ type: "run.answered" });
}

/** Asked before each request that the limits allow. If its turn is to end there, `nextStep` says what comes of that. */
export function mustEndTurn(run: AcpRun): boolean {
  const { modelFailures, repetition, concluded } = run.agent;
  return (
    concluded ||
    run.work.unheard ||
    judgeRepetition(repetition, "outside") !== null ||
    (modelFailures.length >= OWN_TRIES && retryDelay(modelFailures) === null)
  );
}

export function describeTurn({ source, agent, work }: AcpRun): string {
  const [call] = agent.calls;
  if (!agent.isInTurn) return `Starting ${source.name}`;
  if (call) return `Running ${firstLine(call.target || call.name)}`;
  return work.underWay === "request" ? "Waiting for the model" : `${source.name} is at work`;
}
