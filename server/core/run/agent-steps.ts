import type { RequestFailure } from "../model/conversation";
import { isStillGreen } from "./answering";
import { overBudget } from "./budget";
import { judgeRepetition } from "./loops";
import { retryDelay } from "./retry";
import type { AgentRun } from "./state";
import { block, enter, record, type Step } from "./step";

// The decisions that are the same for every agent.

/** What must come before the agent asks its model again: a stop, a hint, or only a wait. */
export function beforeAsking(run: AgentRun, turn: Parameters<typeof judgeRepetition>[1]): Step | { delayMs: number } {
  const failures: readonly RequestFailure[] = run.agent.modelFailures;
  const repetition = judgeRepetition(run.agent.repetition, turn);
  if (repetition && "stop" in repetition && !run.work.unheard) return block("loop", repetition.stop);
  const delayMs = retryDelay(failures);
  if (delayMs === null) return block("provider", failures.at(-1)?.message ?? "");
  const over = overBudget(run, delayMs);
  if (over) return block("budget", over);
  return repetition && "hint" in repetition ? record({ type: "loop.noticed", hint: repetition.hint }) : { delayMs };
}

export function afterEditing(run: AgentRun): Step {
  return run.work.answer !== null && isStillGreen(run)
    ? enter("commit", "The agent answered and changed nothing, so the verdict stands.")
    : enter("verify", "The agent says it has finished. The checks decide.");
}
