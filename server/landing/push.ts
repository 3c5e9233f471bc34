import { refuse, UserFacingError } from "../core/base/errors";
import { count } from "../core/base/text";
import type { Landing } from "../core/model/commit";
import { askGit, git } from "../repository/git";
import { gitAsUser, type GitUser } from "../repository/user-git";

/** Sends one commit and nothing else, and runs no hook on this side. */
export const PUSH = ["push", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];

/** The remote that `git push` would use on this branch. */
export async function pushRemote(repository: string, branch: string): Promise<string> {
  const remotes = (await git(repository, ["remote"])).split("\n").filter(Boolean);
  const keys = [`branch.${branch}.pushRemote`, "remote.pushDefault", `branch.${branch}.remote`];
  const configured = await Promise.all(keys.map((key) => askGit(repository, ["config", key])));
  const remote = [...configured, "origin", remotes.length === 1 && remotes[0]].find(
    (name) => name && remotes.includes(name),
  );
  if (remote) return remote;
  const remedy = remotes.length > 0 ? 'name one with "git config remote.pushDefault"' : 'add one with "git remote add"';
  throw new UserFacingError("environment", `${repository} has no remote to push to: ${remedy}, or land another way.`);
}

/** A push takes the base's history with it, and nobody approved publishing the user's own commits. */
export async function refuseUnpublishedBase(repository: string, base: string, target: string): Promise<void> {
  const unpublished = Number(await git(repository, ["rev-list", "--count", base, "--not", "--remotes"]));
  if (unpublished === 0) return;
  const commits = count(unpublished, "commit");
  refuse(`${target} has ${commits} that no remote has, which a push would publish too: push ${target}, then resume.`);
}

/**
 * Pushes a commit that the user's repository has, with their credentials, and returns what the server printed.
 * It is never forced, so it is safe to repeat, and can't overwrite anyone's work.
 */
export async function push(
  repository: string,
  { commit, branch }: Landing,
  remote: string,
  user: GitUser,
): Promise<string> {
  const result = await gitAsUser(repository, [...PUSH, "--", remote, `${commit}:refs/heads/${branch}`], user);
  if (!result.ok) {
    refuse(
      /\((fetch first|non-fast-forward)\)/.test(result.problem)
        ? `${branch} has commits on ${remote} that your copy lacks: pull them, then resume.`
        : `The push to ${remote} failed (${result.problem}): see that "git push" works without a prompt, then resume.`,
    );
  }
  return result.stderr;
}

export function remoteAddress(repository: string, remote: string): Promise<string> {
  return git(repository, ["remote", "get-url", "--", remote]);
}

/** Lets a plain `git pull` or `git push` work on a new branch, as `git push -u` would. */
export async function track(repository: string, branch: string, remote: string): Promise<void> {
  await git(repository, ["config", `branch.${branch}.remote`, remote]);
  await git(repository, ["config", `branch.${branch}.merge`, `refs/heads/${branch}`]);
}
