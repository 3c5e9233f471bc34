import { isRemoteUrl } from "../core/base/location";
import type { LandAs } from "../core/model/delivery";
import type { Landing } from "../core/model/commit";
import type { Clone } from "../repository/clone";
import { createBranchByUrl, landByUrl, REMOTE_NAME } from "./land-by-url";
import { landInFolder, moveBranch } from "./land-in-folder";
import { pullRequestLink } from "./pull-request-link";
import { push, pushRemote, refuseUnpublishedBase, remoteAddress, track } from "./push";
import type { LandingOutcome, LandingRequest } from "./request";
import { followLanding } from "./sent-work/follow";

/** Puts the commit on its branch, if the tip is still the base. It is safe to call again, from any clone. */
export function landCommit(clone: Clone, landing: Landing, request: LandingRequest): Promise<LandingOutcome> {
  return isRemoteUrl(clone.repository) ? landByUrl(clone, landing, request) : landAndDeliver(clone, landing, request);
}

/** Makes a branch, which must be new, of a commit in the clone. */
export function createBranch(clone: Clone, branch: string, commit: string): Promise<void> {
  return isRemoteUrl(clone.repository)
    ? createBranchByUrl(clone, branch, commit)
    : moveBranch(clone, branch, null, commit);
}

/** The remote that a delivery from this target is pushed to, or null if it stays local. */
export async function deliveryRemote(clone: Clone, target: string, way: LandAs): Promise<string | null> {
  if (isRemoteUrl(clone.repository)) return REMOTE_NAME;
  return way === "push" || way === "pr" ? pushRemote(clone.repository, target) : null;
}

/** Lands in the user's folder. A delivery with a remote is pushed from there before the local branch moves. */
async function landAndDeliver(clone: Clone, landing: Landing, request: LandingRequest): Promise<LandingOutcome> {
  const { repository, env } = clone;
  const { runId, target, delivery, signal, again, sent } = request;
  const { extend = true, remote = null } = delivery ?? {};
  let output = "";
  const publish = async (): Promise<void> => {
    if (remote && !extend) await refuseUnpublishedBase(repository, landing.base, target);
    await request.publish?.();
    if (!remote) return;
    output = await push(repository, landing, remote, { env, signal });
    await track(repository, landing.branch, remote);
  };
  const landed = await landInFolder(clone, landing, { runId, create: !extend, again, publish, sent });
  if (landed.kind === "moved") return landed;
  // Any other commit is one that the user has made or rewritten since, and so their checkout is as they want it.
  const isAsMade = sent && landed.commit === landing.commit;
  const outcome = isAsMade ? { ...landed, checkout: await followLanding(clone, landing, sent, target) } : landed;
  if (!delivery || delivery.pull) return outcome;
  const pushed = { branch: landing.branch, into: extend ? null : target, output };
  const url = remote && pullRequestLink({ ...pushed, address: await remoteAddress(repository, remote) });
  return { ...outcome, delivered: { remote, url } };
}
