import { UserFacingError } from "../core/base/errors";
import { copyHistory, copyObjects, listObjects } from "./copy-objects";
import { askGit, git } from "./git";
import { gitAsUser, type GitUser } from "./user-git";

// A clone made with --filter lacks the files of older commits, so git refuses to fetch from it.

const FETCH_PATIENCE_SECONDS = 30 * 60;

export async function isPartialClone(repository: string): Promise<boolean> {
  const marks = String.raw`^(extensions\.partialclone|remote\..*\.promisor)$`;
  return (await askGit(repository, ["config", "--get-regexp", marks])) !== null;
}

/** Copies a commit with all its files, and of its history whatever the user's repository has. */
export async function copyFromPartialClone(
  repository: string,
  cloneDir: string,
  commit: string,
  user: GitUser,
): Promise<void> {
  await copyObjects(repository, cloneDir, await wholeTree(repository, commit, user));
  await copyHistory(repository, cloneDir, [commit]);
}

/** A branch that was never checked out lacks its files too. The user's own git gets them, as it would for a checkout. */
async function wholeTree(repository: string, commit: string, user: GitUser): Promise<string[]> {
  const tree = /^tree (\w+)/.exec(await git(repository, ["cat-file", "commit", commit]))?.[1] ?? "";
  const before = await listObjects(repository, [tree]);
  if (before.isWhole && before.present.length > 0) return before.present;

  const empty = await git(repository, ["hash-object", "-t", "tree", "--stdin"], { input: "" });
  // Counting lines makes git ask for all the missing files at once.
  const count = ["diff-tree", "-r", "--shortstat", "--no-ext-diff", "--no-textconv", empty, commit];
  const fetched = await gitAsUser(repository, count, { ...user, patienceSeconds: FETCH_PATIENCE_SECONDS });
  if (fetched.ok) return (await listObjects(repository, [tree])).present;
  throw new UserFacingError(
    "environment",
    `${repository} is a partial clone that lacks files of ${commit.slice(0, 7)}, and git can't fetch them (${fetched.problem}): check that commit out once, then try again.`,
  );
}
