import { UserFacingError } from "../../core/base/errors";
import { listSome } from "../../core/base/text";
import { describeConflicts } from "../../core/model/conflict";
import type { Candidate } from "../../core/model/verdict";
import type { EventOf, ReviewedBranch } from "../../core/run/events";
import type { RunState } from "../../core/run/state";
import { rebaseChange } from "../../landing/rebase";
import type { Clone } from "../../repository/clone";
import { reversalOf } from "../../repository/commits";
import { askGit } from "../../repository/git";
import { changeOfTree, type StoredChange } from "../changes";
import type { Session } from "../session";

/** What a run with no agent would merge onto the target's tip. Or why there is nothing. */
export async function reviewedChange(
  { clone, signal }: Session,
  run: RunState,
  review: ReviewedBranch,
  tip: string,
): Promise<StoredChange | EventOf<"run.failed">> {
  await clone.fetch(review.commit, signal);
  const change = run.undoes ? await reversalOf(clone, review.commit) : await ownWork(clone, review, tip);
  const { tree, conflicts } =
    change.base === tip ? { ...change, conflicts: [] } : await rebaseChange(clone, change, tip);
  const { target } = run.task;
  const failed = (message: string): EventOf<"run.failed"> => ({ type: "run.failed", reason: "conflict", message });
  if (conflicts.length > 0) {
    const where = listSome([...new Set(conflicts.flatMap(({ paths }) => paths))]);
    const how = describeConflicts(conflicts, target);
    return failed(
      run.undoes
        ? `Later commits on ${target} conflict with the undo in ${where}: start a task to take the change out. ${how}`
        : `The branch conflicts with ${target} in ${where}: rebase it, and review it again. ${how}`,
    );
  }
  if (run.undoes && tree === (await clone.treeOf(tip)))
    return failed(`${target} doesn't have this change, so there is nothing to undo.`);
  return changeOfTree(clone, tip, tree);
}

async function ownWork(clone: Clone, { branch, commit }: ReviewedBranch, tip: string): Promise<Candidate> {
  const base = await askGit(clone.gitDir, ["merge-base", tip, commit]);
  if (!base)
    throw new UserFacingError("environment", `${branch} shares no history with the target: choose another branch.`);
  return { base, tree: await clone.treeOf(commit) };
}
