import { existsSync } from "node:fs";
import { git, splitNul } from "./git";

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

/** Staged, unstaged and untracked paths. */
export async function uncommittedPaths(folder: string): Promise<string[]> {
  const options = ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all"];
  return [...new Set(splitNul(await git(folder, ["status", ...options])).map((row) => row.slice(3)))];
}
