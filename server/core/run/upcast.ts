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
  | With<"conversation.compacted", Sized & { keptMessages: number; holdsNotes: boolean }>;

/** An event as the core reads it. */
export type CurrentEvent = Exclude<RunEvent, { type: Upcast["type"] }> | Upcast;
export type Current<Type extends CurrentEvent["type"]> = Extract<CurrentEvent, { type: Type }>;

/** `open` are the conflicts that were open before the event. */
export function upcast(event: RunEvent, open: readonly RunConflict[] = []): CurrentEvent {
  switch (event.type) {
    case "run.created": {
      const { review, undoes, question = false, follows = null } = event;
      const name = event.task.agent;
      if (name) return { ...event, source: { kind: "acp", name, question: false, follows } };
      if (!review) return { ...event, source: { kind: "builtin", question, follows } };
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
      return { ...event, ...sized(event) };
    case "conversation.compacted": {
      // Without `keptMessages`, the prompt was the whole of a new conversation, unread notes included.
      const { keptMessages } = event;
      return { ...event, ...sized(event), keptMessages: keptMessages ?? 0, holdsNotes: keptMessages === undefined };
    }
    default:
      return event;
  }
}

function sized({ contextTokens = 128_000, toolTokens = 0 }: Partial<Sized>): Sized {
  return { contextTokens, toolTokens };
}
