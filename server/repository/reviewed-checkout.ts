import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { refuse, UserFacingError } from "../core/base/errors";
import { count, listSome } from "../core/base/text";
import type { ReviewedBranch } from "../core/model/commit";
import { inConvention, type Convention } from "../core/model/convention";
import { squash } from "../core/model/squash";
import type { Clone } from "./clone";
import { HOLDPOINT_IDENTITY, writeCommit } from "./commits";
import { askGit } from "./git";
import { currentBranch, gitIdentity } from "./repository";
import { commitsAhead, requireTargetCurrent } from "./reviewed-branch";
import { latestStash, operationIn } from "./user-checkouts";
import { recordWorkingTree, stagedChanges } from "./working-tree";

/** Stands for the branch of a checkout that is on none. Git allows no branch of this name. */
export const DETACHED = "HEAD";

const LONGEST_SUBJECT = 72;

/** All that the project's checkout has beyond the target, committed or not, as the one commit that would be merged. */
export async function describeCheckout(clone: Clone, target: string, convention: Convention): Promise<ReviewedBranch> {
  const { repository } = clone;
  const tip = await clone.fetchTip(target);
  if (!existsSync(join(repository, ".git")))
    throw new UserFacingError("usage", `${repository} is bare, so it has no working tree: name a branch.`);
  const operation = await operationIn(repository);
  if (operation) refuse(`A ${operation} is under way in ${repository}: finish or abort it, then try again.`);
  const { branch, head, tree } = await readCheckout(clone);
  const base = await askGit(clone.gitDir, ["merge-base", tip, head]);
  if (!base) refuse(`${branch} shares no history with ${target}: name another target.`);
  await requireTargetCurrent(clone, head, target);
  await clone.fetch(base);
  const files = await clone.listFiles(tree);
  const paths = await clone.differing(base, tree);
  if (paths.length === 0) refuse(`There is nothing to review: ${repository} has no changes that ${target} lacks.`);

  const drafts = [...(await stagedChanges(repository, head))]
    .filter(([path, entry]) => entry?.oid !== files.get(path)?.oid)
    .map(([path, entry]) => [path, entry?.oid ?? null] as const);
  // With a fixed name and date, the same work always gives the same commit.
  const fixed = { author: HOLDPOINT_IDENTITY, committer: HOLDPOINT_IDENTITY, date: "@0 +0000" };
  const commit = await writeCommit(clone, { base: head, tree, message: "The working tree\n", ...fixed });
  await clone.keep(commit);

  const [first, ...later] = await commitsAhead(clone, head, tip);
  const words = first
    ? squash([first, ...later])
    : { author: (await gitIdentity(repository)) ?? HOLDPOINT_IDENTITY, message: subjectFor(paths, convention) };
  return {
    branch,
    commit,
    ...words,
    checkout: { head, drafts: Object.fromEntries(drafts), stash: await latestStash(repository) },
  };
}

async function readCheckout(clone: Clone): Promise<{ branch: string; head: string; tree: string }> {
  const branch = (await currentBranch(clone.repository)) ?? DETACHED;
  const head = await askGit(clone.repository, ["rev-parse", "--verify", "--quiet", "HEAD"]);
  if (!head) refuse(`${branch} has no commits yet, so it shares no history with the target: switch to another branch.`);
  await clone.fetch(head);
  return { branch, head, tree: await recordWorkingTree(clone, head) };
}

function subjectFor(paths: readonly string[], convention: Convention): string {
  const names = paths.map((path) => basename(path));
  const named = `Update ${listSome(names, 2)}`;
  const line = named.length <= LONGEST_SUBJECT ? named : `Update ${count(paths.length, "file")}`;
  return inConvention(line, convention, { done: { kind: "refactor" }, paths });
}

/** What has been edited in the checkout since it was sent for review, or null. */
export async function checkoutNews(clone: Clone, sent: ReviewedBranch): Promise<string | null> {
  const { branch, tree } = await readCheckout(clone);
  if (branch !== sent.branch) return null;
  const paths = await clone.differing(sent.commit, tree);
  if (paths.length === 0) return null;
  return `${listSome(paths, 3)} changed in the checkout after it was sent for review. What you approve here is what was sent, and later edits stay in the checkout.`;
}
