import { existsSync, lstatSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import { refuse, UserFacingError } from "../core/base/errors";
import { listSome } from "../core/base/text";
import type { Landing } from "../core/model/commit";
import type { Conflict } from "../core/model/conflict";
import type { Clone } from "../repository/clone";
import { askGit, git, splitNul } from "../repository/git";
import { operationIn, uncommittedPaths } from "../repository/user-checkouts";

// What in a user's checkout can stand in the way of a merge.

/** It says what is in the way. What to do about that depends on whether the change has landed. */
export class InTheWay extends UserFacingError {
  constructor(message: string) {
    super("conflict", message);
  }
}

export function refuseConflicts(conflicts: readonly Conflict[], other: string): void {
  const paths = [...new Set(conflicts.flatMap((conflict) => conflict.paths))];
  if (paths.length > 0) throw new InTheWay(`Your later work on ${listSome(paths, 10)} conflicts with ${other}.`);
}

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
  return checkout.branch === branch ? operationIn(checkout.folder) : null;
}

/** Nothing says whose the index's lock file is, so it is never removed for the user. `lead` begins the refusal. */
export async function requireIndexFree(folder: string, lead = ""): Promise<void> {
  const path = await git(folder, ["rev-parse", "--path-format=absolute", "--git-path", "index.lock"]);
  if (existsSync(path))
    refuse(
      `${lead}git is at work in ${folder}, or was killed there: if it isn't running, delete ${path}. Then resume.`,
    );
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

export function statOf(folder: string, path: string): Stats | undefined {
  try {
    return lstatSync(join(folder, path));
  } catch {
    return undefined;
  }
}
