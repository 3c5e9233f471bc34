import { callTarget, SCRIPTED_MODEL } from "../model/conversation";
import type { RunEvent } from "./events";
import type { Patch } from "./patch";
import type { RunState } from "./state";

// What becomes of a request or a call that is cut off before its outcome is recorded.

export function followUnderWay({ work: { underWay, spending }, task }: RunState, { type }: RunEvent): Patch {
  switch (type) {
    case "model.requested":
    case "summary.requested":
      return { work: { underWay: task.model === SCRIPTED_MODEL ? null : "request" } };
    case "tool.started":
      return { work: { underWay: "call" } };
    case "model.replied":
    case "model.failed":
    case "summary.written":
    case "summary.failed":
    case "conversation.compacted":
    case "tool.finished":
    case "tool.stopped":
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

/** For a person's act that kills the running call, which would otherwise leave no trace in the timeline. */
export function stopCall({ work, agent }: RunState): RunEvent[] {
  const call = work.underWay === "call" && agent?.conversation?.pending[0];
  return call ? [{ type: "tool.stopped", callId: call.callId, name: call.name, target: callTarget(call) }] : [];
}
