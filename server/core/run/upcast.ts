import type { RunConflict, StoredConflict } from "../model/conflict";
import type { Source } from "../model/source";
import type { EventOf, RunEvent } from "./events";

// Stored events never change their shapes. This is the one place that knows what older ones lack.

type With<Type extends RunEvent["type"], Fields> = Omit<EventOf<Type>, keyof Fields> & Fields;
type Sized = { contextTokens: number; toolTokens: number };

type Upcast =
  | With<"run.created", { source: Source }>
  | With<"change.rebased", { conflicts: StoredConflict[] }>
  | With<"gate.started", { stillOpen: readonly RunConflict[] }>
  | With<"conversation.opened", Sized>
  | With<"conversation.compacted", Sized>;

/** An event as the core reads it. */
export type CurrentEvent = Exclude<RunEvent, { type: Upcast["type"] }> | Upcast;
export type Current<Type extends CurrentEvent["type"]> = Extract<CurrentEvent, { type: Type }>;

/** `open` are the conflicts that were open before the event. */
export function upcast(event: RunEvent, open: readonly RunConflict[] = []): CurrentEvent {
  switch (event.type) {
    case "run.created": {
      const { review, undoes } = event;
      if (!review) return { ...event, source: { kind: "builtin" } };
      return { ...event, source: undoes ? { kind: "undo", runId: undoes, ...review } : { kind: "branch", ...review } };
    }
    case "change.rebased":
      return {
        ...event,
        conflicts: event.details ?? event.conflicts.map((path) => ({ kind: "other", paths: [path] })),
      };
    case "gate.started":
      // A log that has only its conflicts' paths goes on to the gate with no word of how they were settled.
      return { ...event, stillOpen: open.filter(({ own }) => own) };
    case "conversation.opened":
    case "conversation.compacted":
      return { ...event, contextTokens: event.contextTokens ?? 128_000, toolTokens: event.toolTokens ?? 0 };
    default:
      return event;
  }
}
