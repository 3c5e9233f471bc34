import { SCRIPTED_MODEL } from "../model/conversation";
import { spend } from "../model/spending";
import { overBudget } from "./budget";
import { hasSubject } from "./commit-message";
import type { EventOf } from "./events";
import type { Patch } from "./patch";
import { isAcp, type AgentRun, type RunState } from "./state";
import { afterFailure } from "./under-way";

/** Whether a model must write the commit message of a green change, since the agent's own account can't be that. */
export function needsSummary(run: AgentRun): boolean {
  const { account } = run.agent;
  if (run.task.model === SCRIPTED_MODEL) return false;
  // What a person has written or approved stays as they left it, and a message is not worth a stop.
  if (account === "final" || run.review.ownMessage || run.review.approval || overBudget(run)) return false;
  return account === "doubtful" || !hasSubject(run);
}

export function afterSummary(run: RunState, event: EventOf<"summary.written" | "summary.failed">): Patch {
  const { work, change } = run;
  if (event.type === "summary.failed") return { agent: { account: "final" }, work: afterFailure(work, event) };
  return {
    agent: { account: "final" },
    change: { summary: event.summary, subject: event.subject ?? null },
    work: {
      steps: work.steps + 1,
      spending: spend(work.spending, { route: "summarize", ...event }),
      // An outside agent's last words were meant for the reviewer.
      remark: isAcp(run) && !change.handEdited && event.summary !== change.summary ? change.summary : work.remark,
    },
  };
}
