import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UserFacingError } from "../core/base/errors";
import type { SkippedHook } from "../core/model/hooks";
import type { Policy } from "../core/model/policy";
import type { Profile, ProfileOverrides } from "../core/model/profile";
import type { Limits } from "../core/model/task";
import type { Clones } from "./clones";
import { git, tryGit } from "./git";
import { findHooks } from "./hooks/find-hooks";
import { readRepositoryConfig } from "./profile/repository-config";
import { resolveProfile } from "./profile/resolve";
import { requireFolderToLend } from "./repository";

export interface Inspection {
  branches: string[];
  /** The repository is no longer where it was, or its URL can't be read. */
  gone: boolean;
  /** Why no run could start on this target, in which case `base` is null. */
  problem: string | null;
  base: {
    commit: string;
    subject: string;
    /** The profile before the person's corrections, and with them. */
    detected: Profile;
    profile: Profile;
    /** What its holdpoint.json says beyond the profile. */
    limits: Partial<Limits>;
    policy: Policy;
    /** Work in the checkout of the target that the agent won't see. */
    uncommitted: string[];
    hooks: SkippedHook[];
  } | null;
}

export async function inspectProject(
  clones: Clones,
  repository: string,
  target: string,
  overrides: ProfileOverrides,
): Promise<Inspection> {
  let branches: string[] | null = null;
  try {
    const clone = await clones.open(repository);
    branches = await clone.origin.branches();
    const commit = await clone.fetchTip(target);
    const { limits = {}, policy = {} } = await readRepositoryConfig(clone, commit);
    const base = {
      limits,
      policy,
      commit,
      subject: await git(clone.gitDir, ["log", "-1", "--no-show-signature", "--format=%s", commit]),
      detected: await resolveProfile(clone, commit),
      profile: await resolveProfile(clone, commit, overrides),
      uncommitted: await clone.origin.uncommitted(target),
      hooks: await findHooks(clone, commit),
    };
    return { branches, gone: false, problem: null, base };
  } catch (error) {
    if (!(error instanceof UserFacingError)) throw error;
    return { branches: branches ?? [], gone: !branches, problem: messageOf(error), base: null };
  }
}

/** This is for the ignored files that Settings name to be copied in. */
export async function requireIgnoredFiles(repository: string, paths: readonly string[]): Promise<void> {
  for (const path of paths) {
    requireFolderToLend(repository);
    if (!existsSync(join(repository, path)) || !statSync(join(repository, path)).isFile())
      throw new UserFacingError(
        "usage",
        `${repository} has no file ${path}: name each file from the repository's root.`,
      );
    // This one command of git refuses literal pathspecs.
    const { exitCode } = await tryGit(repository, ["--no-literal-pathspecs", "check-ignore", "--quiet", "--", path]);
    if (exitCode !== 0)
      throw new UserFacingError("usage", `Git doesn't ignore ${path}: commit it, or add it to .gitignore.`);
  }
}
