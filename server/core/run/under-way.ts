import { callTarget, SCRIPTED_MODEL } from "../model/conversation";
import type { RunEvent } from "./events";
import type { Patch } from "./patch";
import { builtinOf, isAcp, type RunState, type Work } from "./state";

// What becomes of a request or a call that is cut off before its outcome is recorded.

export function followUnderWay({ work: { underWay, spending }, task }: RunState, { type }: RunEvent): Patch {
  switch (type) {
    case "model.requested":
    case "summary.requested":
      return { work: { underWay: task.model === SCRIPTED_MODEL ? null : "request" } };
    case "tool.started":
    case "tool.finished":
    case "tool.stopped":
      // An outside agent may make calls while a request is still under way.
      return underWay === "request" ? {} : { work: { underWay: type === "tool.started" ? "call" : null } };
    case "agent.served":
    case "model.replied":
    case "model.failed":
    case "summary.written":
    case "summary.failed":
    case "conversation.compacted":
      return { work: { underWay: null } };
    case "run.started":
    case "run.interrupted":
    case "run.requeued":
    case "run.blocked":
    case "run.cancelled":
    case "change.replaced":
      // The provider may have charged for a request whose reply never arrived.
      return {
        work: { underWay: null, spending: underWay === "request" ? { ...spending, complete: false } : spending },
      };
    default:
      return {};
  }
}

/** A reply that broke off may have been charged for, so the totals are no longer known to be complete. */
export function afterFailure({ spending }: Work, { partial }: { partial: boolean }): Partial<Work> {
  return { spending: { ...spending, complete: spending.complete && !partial } };
}

/** For a person's act that kills the running call, which would otherwise leave no trace in the timeline. */
export function stopCall(run: RunState): RunEvent[] {
  if (isAcp(run)) return run.agent.calls.map((call) => ({ type: "tool.stopped", ...call }));
  const call = run.work.underWay === "call" && builtinOf(run)?.conversation?.pending[0];
  return call ? [{ type: "tool.stopped", callId: call.callId, name: call.name, target: callTarget(call) }] : [];
}
