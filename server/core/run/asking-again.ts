import { listSome } from "../base/text";
import { deltaBetween } from "../model/change";
import { whyEvidenceFails } from "./evidence";
import { presentResult } from "./gate-state";
import { coversFindings, mayMergeUnasked } from "./merge-policy";
import type { RunState } from "./state";

/** Why a merge waits for a person though it was approved, or was to merge by itself. Null for a first asking. */
export function whyAskedAgain(run: RunState): string | null {
  const { checkpoint, change, review, task, work } = run;
  if (checkpoint?.kind !== "merge") return null;
  const { lastApproval: approval, withdrawn } = review;
  const verdict = presentResult(run.gate)?.verdict;
  const wasToMerge =
    verdict && (approval ? approval.waived && run.errands.evidence?.hasEnded : mayMergeUnasked(run, verdict));
  const lacking = wasToMerge ? whyEvidenceFails(run) : null;
  if (!approval) return withdrawn ?? lacking;

  const { changed, restored } = deltaBetween(approval.files, change.files);
  const differing = [...changed.map(({ path }) => path), ...restored];
  const hasNewFinding = verdict && !coversFindings(approval, verdict);
  const hasConflicted = change.settled.length > approval.settled;
  const isReworked = hasConflicted || work.attempts > approval.attempts || approval.isReplaced || run.pull !== null;
  const reasons = [
    withdrawn,
    change.base !== approval.base &&
      `${task.target} has moved since, and the change ${hasConflicted ? "conflicted with it" : "was rebased"}.`,
    change.checkedAgain,
    work.attempts > approval.attempts && "The agent has worked on it again.",
    approval.isReplaced && "A person has set its files by hand.",
    differing.length > 0 &&
      (isReworked
        ? `What would land differs in ${listSome(differing)}.`
        : `Both edit ${listSome(differing)}, and nobody has approved the two together.`),
    hasNewFinding && "The gate has a new finding.",
    lacking,
  ];
  const lead = approval.waived
    ? "It was about to merge by itself."
    : `${approval.by?.name ?? "You"} approved it before.`;
  return [lead, ...reasons].filter(Boolean).join(" ");
}
