import { sameFiles } from "../model/change";
import { isWeakening } from "../model/finding-kinds";
import type { Verdict } from "../model/verdict";
import type { RunState } from "./state";

const MOST_FILES_UNASKED = 3;

/** Lines move in a rebase, so weakenings of one kind in one file are told apart by counting. */
export function weakeningKeys(verdict: Verdict): string[] {
  const seen = new Map<string, number>();
  return verdict.findings.filter(isWeakening).map(({ kind, file }) => {
    const number = (seen.get(`${kind} ${file}`) ?? 0) + 1;
    seen.set(`${kind} ${file}`, number);
    return `${number} ${kind} ${file}`;
  });
}

/** After a rebase, an approval holds only for the very same bytes, and no weakening that wasn't acknowledged. */
export function approvalCovers({ review: { approval }, change: { files } }: RunState, verdict: Verdict): boolean {
  if (!approval || !sameFiles(approval.files, files)) return false;
  return coversFindings(approval, verdict);
}

export function coversFindings(approval: NonNullable<RunState["review"]["approval"]>, verdict: Verdict): boolean {
  // The policy's terms must hold for the candidate that merges, and not only for the one that it first saw.
  if (approval.waived) return verdict.findings.length === 0;
  return weakeningKeys(verdict).every((key) => approval.weakenings.includes(key));
}

export function mayMergeUnasked(run: RunState, verdict: Verdict): boolean {
  // How a conflict was settled is always for a person to see.
  if (run.change.settled.length > 0) return false;
  return (
    run.task.yes &&
    run.task.doneBy !== "agent" &&
    !run.review.byPerson &&
    run.change.files.length <= MOST_FILES_UNASKED &&
    verdict.findings.length === 0
  );
}
