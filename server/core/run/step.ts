import type { Subject } from "../model/checkpoint";
import type { BuiltinStep } from "./builtin/step";
import type { BlockReason, Phase, RunEvent } from "./events";

export type Step =
  /** Nothing to do: the run has ended, or waits for a person or a worker. */
  | { kind: "wait" }
  /** A decision that needs no effect. */
  | { kind: "record"; events: RunEvent[] }
  | { kind: "prepare" }
  /** A round begins with the files that the pull request has by now. */
  | { kind: "syncPull" }
  | BuiltinStep
  /** An outside agent works until it stops or is stopped. */
  | { kind: "takeTurn"; delayMs: number }
  | { kind: "summarize" }
  | { kind: "settleDependencies" }
  | { kind: "checkConflicts" }
  | { kind: "runGate" }
  /** Only where the project's policy waits for it. Otherwise that is an errand. */
  | { kind: "gatherEvidence" }
  | { kind: "merge" };

export const record = (...events: RunEvent[]): Step => ({ kind: "record", events });
export const enter = (phase: Phase, reason: string): Step => record({ type: "phase.entered", phase, reason });
export const block = (reason: BlockReason, message: string): Step => record({ type: "run.blocked", reason, message });
export const ask = (subject: Subject): Step => record({ type: "checkpoint.opened", subject });
