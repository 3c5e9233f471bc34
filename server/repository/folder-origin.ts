import type { Environment } from "../config/environment";
import { FETCH, git } from "./git";
import type { Origin } from "./origin";
import { copyFromPartialClone, isPartialClone } from "./partial-clone";
import { branchTip, currentBranch, findBranch, listBranches, requireInPlace } from "./repository";
import { listCheckouts, uncommittedPaths } from "./user-checkouts";

/** A repository on this machine, in which its user may be at work. */
export class FolderOrigin implements Origin {
  readonly configuredIn: string;

  constructor(
    private readonly folder: string,
    private readonly cloneDir: string,
    private readonly env: Environment,
  ) {
    this.configuredIn = folder;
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
  async download(commit: string, ref: string, signal: AbortSignal): Promise<void> {
    const { folder, cloneDir, env } = this;
    requireInPlace(folder);
    if (await isPartialClone(folder)) {
      await copyFromPartialClone(folder, cloneDir, commit, { env, signal });
      await git(cloneDir, ["update-ref", ref, commit]);
    } else await git(cloneDir, [...FETCH, folder, `${commit}:${ref}`]);
  }
}
