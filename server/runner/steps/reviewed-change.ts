import { rebaseChange } from "../../project/commits";
import { askGit } from "../../project/git";
import { UserFacingError } from "../../run/errors";
import type { EventOf, ReviewedBranch } from "../../run/events";
import type { RunState } from "../../run/state";
import { listSome } from "../../run/text";
import { changeOfTree, type StoredChange } from "../changes";
import type { Session } from "../session";

/** The branch's work as it would be on the target's tip, since that is what would be merged. Or why there is none. */
export async function reviewedChange(
  { clone }: Session,
  run: RunState,
  review: ReviewedBranch,
  tip: string,
): Promise<StoredChange | EventOf<"run.failed">> {
  await clone.fetch(review.commit);
  const forkPoint = await askGit(clone.gitDir, ["merge-base", tip, review.commit]);
  if (!forkPoint)
    throw new UserFacingError(
      "environment",
      `${review.branch} shares no history with the target: choose another branch.`,
    );
  const own = await clone.treeOf(review.commit);
  const { tree, conflicts } =
    forkPoint === tip ? { tree: own, conflicts: [] } : await rebaseChange(clone, { base: forkPoint, tree: own }, tip);
  if (conflicts.length === 0) return changeOfTree(clone, tip, tree);
  const message = `The branch conflicts with ${run.task.target} in ${listSome(conflicts)}: rebase it, and review it again.`;
  return { type: "run.failed", reason: "conflict", message };
}
