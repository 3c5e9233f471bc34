import { existsSync, lstatSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import type { Landing } from "../core/model/commit";
import type { Clone } from "../repository/clone";
import { askGit, git, splitNul } from "../repository/git";
import { uncommittedPaths } from "../repository/user-checkouts";

// What in a user's checkout can stand in the way of a merge.

/** The unfinished git operation in this checkout that involves `branch`, if any. */
export async function operationOn(
  checkout: { folder: string; branch: string | null },
  branch: string,
): Promise<string | null> {
  const gitDir = await git(checkout.folder, ["rev-parse", "--absolute-git-dir"]);
  const read = (name: string): string | null =>
    existsSync(join(gitDir, name)) ? readFileSync(join(gitDir, name), "utf8").trim() : null;
  // During a rebase or a bisect the branch looks free, but aborting would put it back and erase the merge.
  if (["rebase-merge/head-name", "rebase-apply/head-name"].some((name) => read(name) === `refs/heads/${branch}`))
    return "rebase";
  if (read("BISECT_START") === branch) return "bisect";
  if (checkout.branch !== branch) return null;
  const markers = {
    MERGE_HEAD: "merge",
    CHERRY_PICK_HEAD: "cherry-pick",
    REVERT_HEAD: "revert",
    "rebase-apply/applying": "git am",
  };
  return Object.entries(markers).find(([name]) => read(name) !== null)?.[1] ?? null;
}

/** The index's lock file, if there is one. Nothing says whose it is, so it is never removed for the user. */
export async function indexLock(folder: string): Promise<string | null> {
  const path = await git(folder, ["rev-parse", "--path-format=absolute", "--git-path", "index.lock"]);
  return existsSync(path) ? path : null;
}

/** The user's files that checking out these paths would overwrite or remove, ignored ones included. */
export async function pathsInTheWay(folder: string, paths: readonly string[]): Promise<string[]> {
  const changed = new Set(paths);
  const dirty = (await uncommittedPaths(folder)).filter((path) => changed.has(path));
  // Git overwrites ignored files without a word: at a path, below it, or where one of its folders must go.
  const blockedFolders = paths.flatMap(parentsOf).filter((parent) => statOf(folder, parent)?.isDirectory() === false);
  const occupied = [...new Set([...paths.filter((path) => statOf(folder, path)), ...blockedFolders])];
  const untracked =
    occupied.length > 0 ? splitNul(await git(folder, ["ls-files", "-z", "--others", "--", ...occupied])) : [];
  return [...new Set([...dirty, ...untracked])].sort();
}

/** Whether `path` already is what the merge would make it, as after one that was interrupted, so that nothing can be lost. */
export async function alreadyLanded(
  folder: string,
  clone: Clone,
  { base, tree }: Landing,
  path: string,
): Promise<boolean> {
  const before = (await clone.listFiles(base)).get(path);
  const after = (await clone.listFiles(tree)).get(path);
  const staged = (await askGit(folder, ["rev-parse", "--verify", "--quiet", `:0:${path}`])) ?? undefined;
  const differs = before?.oid !== after?.oid || before?.mode !== after?.mode;
  if (!differs || (staged !== before?.oid && staged !== after?.oid)) return false;
  const stats = statOf(folder, path);
  // Where a file gave way to a folder, what is in that is judged by its own path.
  if (!after) return !stats || stats.isDirectory();
  if (after.mode === "120000") {
    const input = stats?.isSymbolicLink() && readlinkSync(join(folder, path), "buffer");
    return !!input && (await git(folder, ["hash-object", "--stdin"], { input })) === after.oid;
  }
  if (!stats?.isFile()) return false;
  const mode = stats.mode & 0o100 ? "100755" : "100644";
  const hasMode = before?.oid !== after.oid || mode === after.mode;
  return hasMode && (await git(folder, ["hash-object", "--", path])) === after.oid;
}

function parentsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === "." ? [] : [parent, ...parentsOf(parent)];
}

function statOf(folder: string, path: string): Stats | undefined {
  try {
    return lstatSync(join(folder, path));
  } catch {
    return undefined;
  }
}
