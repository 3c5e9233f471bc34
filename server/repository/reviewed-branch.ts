import { UserFacingError } from "../core/base/errors";
import { count } from "../core/base/text";
import type { ReviewedBranch } from "../core/model/commit";
import { squash, type BranchCommit } from "../core/model/squash";
import type { Clone } from "./clone";
import { isAncestor } from "./commits";
import { askGit, git } from "./git";
import { isObjectId } from "./known-objects";

/** On the commit that merges landed work back into its branch. It names the branch's commit that was reviewed. */
export const REVIEWED_TRAILER = "Holdpoint-Reviewed";

/** A branch's commits as the one commit that would be merged, under its author's name. */
export async function describeBranch(clone: Clone, branch: string, target: string): Promise<ReviewedBranch> {
  const commit = await clone.fetchTip(branch);
  const tip = await clone.fetchTip(target);
  await requireTargetCurrent(clone, commit, target);
  const [first, ...later] = await commitsAhead(clone, commit, tip);
  if (!first)
    throw new UserFacingError("conflict", `${branch} has no commits that ${target} lacks: choose another branch.`);
  return { branch, commit, ...squash([first, ...later]) };
}

/** Work that began from a fresher `origin/main` than `main` would land other people's commits as part of its own. */
export async function requireTargetCurrent({ origin }: Clone, commit: string, target: string): Promise<void> {
  const folder = origin.configuredIn;
  const upstream = await askGit(folder, ["rev-parse", "--abbrev-ref", `${target}@{upstream}`]);
  const shared = upstream && (await askGit(folder, ["merge-base", upstream, commit]));
  if (!shared || (await isAncestor(folder, shared, `refs/heads/${target}`))) return;
  throw new UserFacingError(
    "conflict",
    `${target} is behind ${upstream}, so commits from there would count as part of this work: update ${target}, as with "git fetch . ${upstream}:${target}", and try again.`,
  );
}

/** Oldest first, without those that have landed as one commit already. */
export async function commitsAhead(clone: Clone, commit: string, tip: string): Promise<BranchCommit[]> {
  const range = ["--no-show-signature", `${tip}..${commit}`];
  const trailers = `--format=%P %(trailers:key=${REVIEWED_TRAILER},valueonly,separator=%x20)`;
  const landed: string[] = [];
  for (const row of (await git(clone.gitDir, ["log", "--merges", trailers, ...range])).split("\n")) {
    const [, merged = "", reviewed = ""] = row.split(" ");
    if (isObjectId(reviewed) && (await isAncestor(clone.gitDir, merged, tip))) landed.push(`^${reviewed}`);
  }
  const format = "--format=%an%x00%ae%x00%B%x00%(trailers:only)";
  const options = ["-z", "--reverse", "--no-merges", "--ignore-missing", format];
  const log = await git(clone.gitDir, ["log", ...options, ...range, ...landed]);
  const fields = log.split("\0").map((field) => field.trimEnd());
  const commits: BranchCommit[] = [];
  while (fields.length >= 4) {
    const [name = "", email = "", message = "", trailers = ""] = fields.splice(0, 4);
    commits.push({ author: { name, email }, message, trailers });
  }
  return commits;
}

/** What has become of a branch since `commit` was sent for review, or null if it is still there. */
export async function branchNews(clone: Clone, { branch, commit }: ReviewedBranch): Promise<string | null> {
  if (!(await clone.origin.branches()).includes(branch)) return null;
  const tip = await clone.fetchTip(branch);
  if (tip === commit) return null;
  await clone.fetch(commit);
  const counts = await git(clone.gitDir, ["rev-list", "--left-right", "--count", `${commit}...${tip}`]);
  const [gone = 0, added = 0] = counts.split("\t").map(Number);
  const what = gone > 0 ? "was rewritten" : `got ${count(added, "new commit")}`;
  return `${branch} ${what} after it was sent for review. What you approve here is its commit ${commit.slice(0, 7)}.`;
}
