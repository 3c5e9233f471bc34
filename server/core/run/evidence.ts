import { askForTests, evidenceOf, hasGaps, shortfalls } from "../model/evidence";
import { outOfAttempts, overBudget } from "./budget";
import type { RunEvent } from "./events";
import type { Patch } from "./patch";
import type { RunState } from "./state";
import { record, type Step } from "./step";

export function followEvidence({ evidence }: RunState, event: RunEvent): Patch {
  switch (event.type) {
    case "gate.finished":
      return { evidence: null };
    case "evidence.measured":
      return { evidence: { coverage: event.coverage, mutants: event.mutants } };
    case "evidence.tried":
      return { evidence: evidence && { ...evidence, mutants: event.mutants } };
    case "evidence.sent":
      return { work: { evidenceSent: true } };
    default:
      return {};
  }
}

/** What the project's policy has done before a green change goes on. `isUnasked`: no person would see it otherwise. */
export function evidenceFirst(run: RunState, isUnasked: boolean): Step | null {
  const { toAgent, required } = run.task.evidence ?? {};
  const isAgentsTurn = run.agent && !run.review.byPerson && !run.work.evidenceSent;
  const maySend = toAgent && isAgentsTurn && !outOfAttempts(run) && !overBudget(run);
  if (!maySend && !(required && isUnasked)) return null;
  if (!run.errands.evidence?.hasEnded) return { kind: "gatherEvidence" };
  const evidence = evidenceOf(run.evidence);
  if (!maySend || !hasGaps(evidence)) return null;
  return record(
    { type: "evidence.sent" },
    { type: "note.added", text: `The checks pass, but the tests have gaps. ${askForTests(evidence)}` },
    { type: "phase.entered", phase: "edit", reason: "The tests have gaps. The agent is asked once to close them." },
  );
}

/** Why the project's policy keeps this change from merging by itself, or null. */
export function whyEvidenceFails({ task, evidence, errands }: RunState): string | null {
  if (!task.evidence?.required) return null;
  const lacking = errands.evidence?.problem ? ["it could not be gathered"] : shortfalls(evidenceOf(evidence));
  if (lacking.length === 0) return null;
  return `This project lets a change merge by itself only on full evidence. Here: ${lacking.join(", ")}.`;
}
