import { isRemoteUrl } from "../core/base/location";
import type { Delivery, LandAs } from "../core/model/delivery";
import { isDeliveryBranch } from "../core/model/landing-branch";
import { locateForge } from "../landing/forge/locate";
import { deliveryRemote } from "../landing/land";
import type { Clone } from "../repository/clone";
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
