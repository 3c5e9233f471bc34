import type { Diagnostic } from "../model/verdict";
import type { LoggedEvent } from "./events";
import type { Experience, RunState } from "./state";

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
    case "phase.entered": {
      const wasNoAttempt = phase === "edit" && event.phase === "commit";
      return {
        ...experience,
        phaseStart: seq,
        attemptStarts: experience.attemptStarts.slice(0, wasNoAttempt ? -1 : undefined),
      };
    }
    case "conversation.opened":
    case "conversation.continued":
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
