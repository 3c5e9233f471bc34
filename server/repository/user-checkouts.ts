import { existsSync } from "node:fs";
import { join } from "node:path";
import { askGit, git, splitNul } from "./git";

/** The user's working folders of a repository, each with the branch that it has checked out. */
export async function listCheckouts(repository: string): Promise<{ folder: string; branch: string | null }[]> {
  const records = (await git(repository, ["worktree", "list", "--porcelain", "-z"])).split("\0\0");
  return records.map(splitNul).flatMap((fields) => {
    const value = (prefix: string): string | undefined =>
      fields.find((field) => field.startsWith(prefix))?.slice(prefix.length);
    const folder = value("worktree ");
    return folder && !fields.includes("bare") && existsSync(folder)
      ? [{ folder, branch: value("branch refs/heads/") ?? null }]
      : [];
  });
}

const OPERATIONS = {
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  "rebase-apply/applying": "git am",
  "rebase-apply": "rebase",
  "rebase-merge": "rebase",
  BISECT_START: "bisect",
};

/** The git operation that is unfinished in a checkout, if any. */
export async function operationIn(folder: string): Promise<string | null> {
  const gitDir = await git(folder, ["rev-parse", "--absolute-git-dir"]);
  return Object.entries(OPERATIONS).find(([name]) => existsSync(join(gitDir, name)))?.[1] ?? null;
}

export async function latestStash(folder: string): Promise<string | undefined> {
  return (await askGit(folder, ["rev-parse", "--verify", "--quiet", "refs/stash"])) ?? undefined;
}

/** Staged, unstaged and untracked paths. */
export async function uncommittedPaths(folder: string): Promise<string[]> {
  const options = ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all"];
  return [...new Set(splitNul(await git(folder, ["status", ...options])).map((row) => row.slice(3)))];
}
