import { askGit } from "./git";

/** Where a clone's commits come from: a folder of the user's, or a remote. It only reads. */
export interface Origin {
  /** The repository whose git configuration says who commits, and whether they sign. */
  readonly configuredIn: string;
  objectFormat(): Promise<string>;
  branches(): Promise<string[]>;
  /** The branch that its HEAD names, which need not exist. */
  headBranch(): Promise<string | null>;
  findBranch(branch: string, signal?: AbortSignal): Promise<string | null>;
  /** Like `findBranch`, but a missing branch is an error that names the others. */
  branchTip(branch: string, signal?: AbortSignal): Promise<string>;
  /** Work in a checkout of the branch that no commit holds. */
  uncommitted(branch: string): Promise<string[]>;
  /** Copies a commit with its history into the clone, under `ref`. Others call `Clone.fetch`. */
  download(commit: string, ref: string, signal: AbortSignal): Promise<void>;
}

/** The branch that others are merged into, if its name or `origin` tells. */
export async function mainBranch(origin: Origin): Promise<string | null> {
  const pointer = ["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"];
  const [ofRemote, branches] = await Promise.all([askGit(origin.configuredIn, pointer), origin.branches()]);
  const names = [ofRemote?.slice("refs/remotes/origin/".length), "main", "master"];
  return names.find((name) => name && branches.includes(name)) ?? null;
}

/** The branch for a new project's tasks. */
export async function usualTarget(origin: Origin): Promise<string | null> {
  const [head, branches] = await Promise.all([origin.headBranch(), origin.branches()]);
  return [head, "main", "master", branches[0]].find((name) => name && branches.includes(name)) ?? null;
}
