import type { Candidate } from "../../core/model/verdict";
import type { Clone } from "../../repository/clone";
import { askGit, git } from "../../repository/git";
import { resolveProfile } from "../../repository/profile/resolve";
import type { Snapshot } from "../../workspace/workspace";
import { dependenciesFor } from "../open-repository";

const FIXED_IDENTITY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "Holdpoint"],
    [`GIT_${role}_EMAIL`, "holdpoint@localhost"],
    [`GIT_${role}_DATE`, "@0 +0000"],
  ]),
);

/** The candidate as a base of its own, so that its own commands check it, and all of it. Only the clone gets the commit. */
export async function asItsOwnBase(clone: Clone, { base, tree }: Candidate): Promise<Candidate> {
  const args = ["commit-tree", "--no-gpg-sign", "-m", "The working tree", "-p", base, tree];
  return { base: await git(clone.gitDir, args, { env: FIXED_IDENTITY }), tree };
}

/**
 * The caller can commit, so a commit is no sign of a person's consent. `trusted` is what they had when they started the
 * server. Only it and its ancestors may say what is downloaded, and how.
 */
export async function snapshotOf(
  clone: Clone,
  candidate: Candidate,
  trusted: string,
  install: boolean,
): Promise<Snapshot> {
  const { base } = candidate;
  const isOld = (await askGit(clone.gitDir, ["merge-base", "--is-ancestor", base, trusted])) !== null;
  const dependencies = await dependenciesFor(clone, candidate, true);
  for (const installed of new Set([base, dependencies]))
    if (installed !== base || !isOld) await dependenciesFor(clone, { base: trusted, tree: installed }, install);
  const profile = await resolveProfile(clone, base);
  if (isOld) return { ...candidate, dependencies, profile };
  const { root, packageManager, install: command } = await resolveProfile(clone, trusted);
  return { ...candidate, dependencies, profile: { ...profile, root, packageManager, install: command } };
}
