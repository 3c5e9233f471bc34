import type { Environment } from "../config/environment";
import type { LandAs } from "../core/model/delivery";
import type { Landing } from "../core/run/events";
import { land, moveBranch } from "../landing/land";
import { pullRequestLink } from "../landing/pull-request-link";
import { push, pushRemote, refuseUnpublishedBase, remoteAddress, track } from "../landing/push";
import type { Clone } from "./clone";
import { FETCH, git } from "./git";
import type { LandingOutcome, LandingRequest, Origin } from "./origin";
import { branchTip, currentBranch, findBranch, listBranches, requireInPlace } from "./repository";
import { listCheckouts, uncommittedPaths } from "./user-checkouts";

/** A repository on this machine, in which its user may be at work. */
export class FolderOrigin implements Origin {
  readonly configuredIn: string;
  private readonly folder: string;

  constructor(
    private readonly clone: Clone,
    private readonly env: Environment,
  ) {
    this.configuredIn = this.folder = clone.repository;
  }

  async objectFormat(): Promise<string> {
    requireInPlace(this.folder);
    return git(this.folder, ["rev-parse", "--show-object-format"]);
  }

  async branches(): Promise<string[]> {
    requireInPlace(this.folder);
    return listBranches(this.folder);
  }

  headBranch(): Promise<string | null> {
    return currentBranch(this.folder);
  }

  findBranch(branch: string): Promise<string | null> {
    return findBranch(this.folder, branch);
  }

  branchTip(branch: string): Promise<string> {
    return branchTip(this.folder, branch);
  }

  async uncommitted(branch: string): Promise<string[]> {
    const checkout = (await listCheckouts(this.folder)).find((other) => other.branch === branch);
    return checkout ? uncommittedPaths(checkout.folder) : [];
  }

  /** A fetch, because a local clone would share files by hard link. */
  async download(commit: string, ref: string): Promise<void> {
    requireInPlace(this.folder);
    await git(this.clone.gitDir, [...FETCH, this.folder, `${commit}:${ref}`]);
  }

  createBranch(branch: string, commit: string): Promise<void> {
    return moveBranch(this.clone, branch, null, commit);
  }

  async deliveryRemote(target: string, way: LandAs): Promise<string | null> {
    return way === "push" ? pushRemote(this.folder, target) : null;
  }

  async land(landing: Landing, request: LandingRequest): Promise<LandingOutcome> {
    const { runId, target, delivery, signal } = request;
    const { extend = true, remote = null } = delivery ?? {};
    let output = "";
    const publish = async (): Promise<void> => {
      if (remote && !extend) await refuseUnpublishedBase(this.folder, landing.base, target);
      await request.publish?.();
      if (!remote) return;
      output = await push(this.folder, landing, remote, { env: this.env, signal });
      await track(this.folder, landing.branch, remote);
    };
    const outcome = await land(this.clone, landing, { runId, create: !extend, again: request.again, publish });
    if (outcome.kind === "moved" || !delivery) return outcome;
    const pushed = { branch: landing.branch, into: extend ? null : target, output };
    const url = remote && pullRequestLink({ ...pushed, address: await remoteAddress(this.folder, remote) });
    return { ...outcome, delivered: { remote, url } };
  }
}
