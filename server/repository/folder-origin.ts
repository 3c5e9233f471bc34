import { FETCH, git } from "./git";
import type { Origin } from "./origin";
import { branchTip, currentBranch, findBranch, listBranches, requireInPlace } from "./repository";
import { listCheckouts, uncommittedPaths } from "./user-checkouts";

/** A repository on this machine, in which its user may be at work. */
export class FolderOrigin implements Origin {
  readonly configuredIn: string;

  constructor(
    private readonly folder: string,
    private readonly cloneDir: string,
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
  async download(commit: string, ref: string): Promise<void> {
    requireInPlace(this.folder);
    await git(this.cloneDir, [...FETCH, this.folder, `${commit}:${ref}`]);
  }
}
