import { refuse } from "../core/base/errors";
import { isRemoteUrl } from "../core/base/location";
import type { Delivery, LandAs } from "../core/model/delivery";
import { isDeliveryBranch } from "../core/model/landing-branch";
import type { RunState } from "../core/run/state";
import { locateForge } from "../landing/forge/locate";
import { Remote } from "../landing/forge/remote";
import { deliveryRemote } from "../landing/land";
import type { Clone } from "../repository/clone";
import { isAncestor } from "../repository/commits";
import type { App } from "../runner/app";
import type { Project } from "../store/projects";

/** How a new run will land. Undefined is a merge onto the target. */
export async function deliveryOf(
  { config, forges }: App,
  { settings }: Project,
  clone: Clone,
  { target, land = settings.land, draft }: { target: string; land?: LandAs; draft?: boolean },
): Promise<Delivery | undefined> {
  const extend = isDeliveryBranch(target);
  if (land === "merge" && !extend) return undefined;
  const remote = await deliveryRemote(clone, target, land);
  // A commit that is added to a delivered branch goes to whatever pull request that has.
  if (land !== "pr" || extend) return { extend, remote };
  const { pullRequests } = settings;
  const pull = await locateForge(config, clone, target, { ...pullRequests, draft: draft ?? pullRequests?.draft });
  // A missing token is refused now, and not after the work is done.
  await forges.tokenFor(pull.repository);
  return { extend, remote: isRemoteUrl(clone.repository) ? remote : pull.pushTo, pull };
}

/** An undo or a follow-up starts from a folder's own target, which would seem never to have had the run's change. */
export async function requirePulled(clone: Clone, { pull, delivery }: RunState, target: string): Promise<void> {
  if (!pull?.mergeCommit || !delivery?.pull) return;
  if (await isAncestor(clone.gitDir, pull.mergeCommit, await clone.fetchTip(target))) return;
  const there = await (await Remote.of(clone, delivery.pull.upstream, "fetch")).fetchTip(target);
  if (await isAncestor(clone.gitDir, pull.mergeCommit, there))
    refuse(`Your ${target} lacks the merge of pull request #${pull.number}: pull it, and try again.`);
}
