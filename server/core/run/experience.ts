import type { Answer } from "../model/checkpoint";
import type { Diagnostic } from "../model/verdict";
import type { BlockReason, LoggedEvent } from "./events";
import type { RunState } from "./state";

/** What a run has been through. No decision depends on it: it is for people who look back. */
export interface Experience {
  /** The `seq` at which the present phase began, and at which each attempt did. */
  phaseStart: number;
  attemptStarts: number[];
  /** Each code once. */
  typeErrorCodes: string[];
  /** As "edit_file no_match", each once. */
  toolErrors: string[];
  /** What people have answered at merge checkpoints, each decision once. */
  reviews: Answer["decision"][];
  /** Why it is blocked. Cancelling keeps this, since it says more than that a person gave up. */
  blockedOn: BlockReason | null;
}

export const NO_EXPERIENCE: Experience = {
  phaseStart: 1,
  attemptStarts: [],
  typeErrorCodes: [],
  toolErrors: [],
  reviews: [],
  blockedOn: null,
};

const union = <T>(known: T[], more: readonly T[]): T[] => (more.length > 0 ? [...new Set([...known, ...more])] : known);

export function gainExperience(
  { experience, checkpoint, phase }: RunState,
  { event, seq, actor }: LoggedEvent,
): Experience {
  const withCodes = (errors: readonly Diagnostic[] = []): Experience => ({
    ...experience,
    typeErrorCodes: union(
      experience.typeErrorCodes,
      errors.map(({ code }) => code),
    ),
  });
  switch (event.type) {
    case "phase.entered":
      return { ...experience, phaseStart: seq };
    case "conversation.opened":
      return phase === "edit"
        ? { ...experience, attemptStarts: [...experience.attemptStarts, experience.phaseStart] }
        : experience;
    case "tool.finished": {
      // A tool's name is the model's own text when no such tool exists.
      const error = event.error === "unknown_tool" ? event.error : event.error && `${event.name} ${event.error}`;
      return { ...withCodes(event.typeErrors), toolErrors: union(experience.toolErrors, error ? [error] : []) };
    }
    case "gate.finished":
      return withCodes(event.verdict.typeErrors.introduced);
    case "checkpoint.answered":
      if (checkpoint?.kind !== "merge" || actor !== "person") return experience;
      return { ...experience, reviews: union(experience.reviews, [event.decision]) };
    case "run.blocked":
      return { ...experience, blockedOn: event.reason };
    case "run.resumed":
    case "change.replaced":
      return { ...experience, blockedOn: null };
    default:
      return experience;
  }
}
