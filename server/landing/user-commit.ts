import { join } from "node:path";
import { UserFacingError } from "../core/base/errors";
import type { Identity, Landing } from "../core/model/commit";
import { detectConvention, type Convention } from "../core/model/convention";
import type { Candidate } from "../core/model/verdict";
import type { Clone } from "../repository/clone";
import { commitTree, gitDate, HOLDPOINT_IDENTITY, writeCommit } from "../repository/commits";
import { askGit, git, gitBytes, splitNul } from "../repository/git";
import { gitIdentity } from "../repository/repository";
import { gitAsUser, type GitUser } from "../repository/user-git";

const COMMITS_READ = 50;

/** Makes a commit in the clone as the user's own git would: under their name, and signed if they sign. */
export async function commitAsUser(
  clone: Clone,
  wanted: Candidate & { message: string; author?: Identity; merged?: string; parents?: string[] },
  user: GitUser,
): Promise<Omit<Landing, "branch">> {
  const repository = clone.origin.configuredIn;
  const author = wanted.author ?? (await gitIdentity(repository)) ?? HOLDPOINT_IDENTITY;
  const committer = (await gitIdentity(repository, "COMMITTER")) ?? HOLDPOINT_IDENTITY;
  const parts = { ...wanted, author, committer, date: gitDate() };
  if ((await askGit(repository, ["config", "--type=bool", "commit.gpgSign"])) !== "true")
    return { ...parts, commit: await writeCommit(clone, parts) };

  // In the user's repository for its configuration, but with the clone's objects, so that nothing is written there.
  const [args, { env, input }] = commitTree(parts, "--gpg-sign");
  const objects = { GIT_OBJECT_DIRECTORY: join(clone.gitDir, "objects") };
  const result = await gitAsUser(repository, args, user, { input, env: { ...env, ...objects } });
  if (!result.ok) {
    throw new UserFacingError(
      "environment",
      `Your git configuration signs commits, and signing failed (${result.problem}): unlock your key in its agent, then try again.`,
    );
  }
  const signed = (await gitBytes(clone.gitDir, ["cat-file", "commit", result.stdout])).toString();
  return { ...parts, commit: result.stdout, signed };
}

/** Puts trailers among those that a person's message ends with, such as Signed-off-by, so that git still sees both. */
export async function joinTrailers(clone: Clone, message: string, trailers: readonly string[]): Promise<string> {
  const options = ["--no-divider", "--where=end", "--if-exists=addIfDifferent", "--if-missing=add"];
  const args = ["interpret-trailers", ...options, ...trailers.map((line) => `--trailer=${line}`)];
  return `${await git(clone.gitDir, args, { input: `${message}\n` })}\n`;
}

export async function readConvention(clone: Clone, commit: string): Promise<Convention> {
  const options = ["-z", "--no-merges", "--no-show-signature", "--format=%s", `--max-count=${COMMITS_READ}`];
  const [subjects, rootFiles] = await Promise.all([
    git(clone.gitDir, ["log", ...options, commit]),
    git(clone.gitDir, ["ls-tree", "-z", "--name-only", commit]),
  ]);
  return detectConvention(splitNul(subjects), splitNul(rootFiles));
}
