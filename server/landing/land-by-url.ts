import { refuse } from "../core/base/errors";
import type { Landing } from "../core/model/commit";
import type { Clone } from "../repository/clone";
import { commitOfRun, writeCommit } from "../repository/commits";
import { RemoteOrigin } from "../repository/remote-origin";
import { gitAsUser, type UserGitResult } from "../repository/user-git";
import { pullRequestLink } from "./pull-request-link";
import { PUSH } from "./push";
import type { LandingOutcome, LandingRequest } from "./request";

// Landing in a project that is a URL: every change is a push from the clone.

/** What a person's own clone of the URL calls it. */
export const REMOTE_NAME = "origin";

export async function landByUrl(clone: Clone, landing: Landing, request: LandingRequest): Promise<LandingOutcome> {
  const { target, delivery, signal } = request;
  const url = delivery?.pull?.pushTo ?? clone.repository;
  const origin = new RemoteOrigin(url, clone.gitDir, clone.env);
  const { base, commit, branch } = landing;
  const create = delivery?.extend === false;
  const expected = create ? null : base;
  const readTip = (): Promise<string | null> =>
    create ? origin.findBranch(branch, signal) : origin.branchTip(branch, signal);
  const landed = (as: string, output = ""): LandingOutcome => {
    const link = pullRequestLink({ address: url, branch, into: create ? target : null, output });
    return { kind: "landed", commit: as, delivered: delivery ? { remote: REMOTE_NAME, url: link } : undefined };
  };

  await clone.fetch(base, signal);
  let tip = await readTip();
  if (tip === null || tip === expected) {
    await writeCommit(clone, landing);
    await request.publish?.();
    const result = await swapBranch(clone, url, branch, expected, commit, signal);
    if (result.ok) return landed(commit, result.stderr);
    // Someone else may have pushed first, or this push may have arrived and only its answer been lost.
    tip = await readTip();
    if (tip === null || tip === expected) {
      const otherwise = create ? "" : ", or land on a new branch instead";
      refuse(
        `The push of ${branch} to ${url} failed (${result.problem}): see that Holdpoint's git may push to that branch and resume${otherwise}.`,
      );
    }
  }

  await clone.fetch(tip, signal, origin);
  const found = await commitOfRun(clone.gitDir, request.runId, `${base}..${tip}`);
  if (found) return landed(found);
  if (create) refuse(`${url} has a branch ${branch} already, without this change: rename it, then resume.`);
  return { kind: "moved", tip };
}

export async function createBranchByUrl(clone: Clone, branch: string, commit: string): Promise<void> {
  const result = await swapBranch(clone, clone.repository, branch, null, commit);
  if (result.ok || (await clone.origin.findBranch(branch).catch(() => null)) === commit) return;
  refuse(
    `The push of ${branch} to ${clone.repository} failed (${result.problem}): see that you may push, then try again.`,
  );
}

/** A compare-and-swap: the branch must be at `from` or, for null, not exist. The commit is a child of `from`. */
function swapBranch(
  clone: Clone,
  url: string,
  branch: string,
  from: string | null,
  commit: string,
  signal?: AbortSignal,
): Promise<UserGitResult> {
  const ref = `refs/heads/${branch}`;
  const args = [...PUSH, `--force-with-lease=${ref}:${from ?? ""}`, "--", url, `${commit}:${ref}`];
  return gitAsUser(clone.gitDir, args, { env: clone.env, signal });
}
