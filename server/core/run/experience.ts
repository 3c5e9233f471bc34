import { MOST_RECORDED_FAULTS } from "../base/size-limits";
import { firstLine } from "../base/text";
import { isAvoidable } from "../model/finding-kinds";
import type { Diagnostic } from "../model/verdict";
import type { LoggedEvent } from "./events";
import { isAcp, type Experience, type RunState, type TypeCheck } from "./state";

export const NO_EXPERIENCE: Experience = {
  phaseStart: 1,
  attemptStarts: [],
  typeErrorCodes: [],
  typeCheck: null,
  triedWeakening: false,
  toolErrors: [],
  reviews: [],
  blockedOn: null,
};

const union = <T>(known: T[], more: readonly T[]): T[] => (more.length > 0 ? [...new Set([...known, ...more])] : known);

const MOST_SHOWN_ERRORS = 2;

function typeCheckOf(seq: number, by: TypeCheck["by"], errors: readonly Diagnostic[], said: string): TypeCheck {
  return {
    seq,
    by,
    count: errors.length,
    isCut: by === "agent" && errors.length >= MOST_RECORDED_FAULTS,
    first: errors.slice(0, MOST_SHOWN_ERRORS),
    said: firstLine(said, 200),
    isCurrent: true,
  };
}

export function gainExperience(run: RunState, { event, seq, actor }: LoggedEvent): Experience {
  const { experience, checkpoint, phase } = run;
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
    case "agent.prompted":
      return phase === "edit" && !(isAcp(run) && run.agent.briefed)
        ? { ...experience, attemptStarts: [...experience.attemptStarts, experience.phaseStart] }
        : experience;
    case "tool.finished": {
      // A tool's name is the model's own text when no such tool exists.
      const error = event.error === "unknown_tool" ? event.error : event.error && `${event.name} ${event.error}`;
      const checked = event.name === "run_type_check" && event.typeErrors;
      return {
        ...withCodes(event.typeErrors),
        typeCheck: checked ? typeCheckOf(seq, "agent", checked, event.output) : experience.typeCheck,
        toolErrors: union(experience.toolErrors, error ? [error] : []),
      };
    }
    case "gate.finished": {
      const { typeErrors, checks, findings } = event.verdict;
      const triedWeakening = experience.triedWeakening || (!run.change.handEdited && findings.some(isAvoidable));
      const said = checks.find(({ name }) => name === "types")?.message ?? "";
      return {
        ...withCodes(typeErrors.introduced),
        typeCheck: typeCheckOf(seq, "gate", typeErrors.introduced, said),
        triedWeakening,
      };
    }
    case "files.changed":
    case "change.rebased":
      return { ...experience, typeCheck: experience.typeCheck && { ...experience.typeCheck, isCurrent: false } };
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
