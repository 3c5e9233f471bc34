import { existsSync } from "node:fs";
import { join } from "node:path";
import { isRemoteUrl } from "../core/base/location";
import type { Clone } from "./clone";
import { copyObjects, listObjects, NO_FETCHING } from "./copy-objects";
import { git, tryGit } from "./git";
import type { TreeEntry } from "./known-objects";
import { listCheckouts } from "./user-checkouts";

// A submodule's files are those of the commit that the tree names, taken from the user's checkout. Its URL is never
// used: the repository chooses that, and could point it at anything that this machine can reach.

export const SUBMODULE = "160000";

export const FILL_SUBMODULES =
  "Run `git submodule update --init --recursive` in the project's folder. A project that was added by its URL has none.";

/** The folders of a listing's submodules. */
export function submodulesIn(files: ReadonlyMap<string, TreeEntry>): string[] {
  return [...files].flatMap(([path, { mode }]) => (mode === SUBMODULE ? path : []));
}

/** The tree with each submodule's files in its place, nested ones too. One that this machine lacks stays as it is. */
export async function withSubmodules(clone: Clone, treeish: string): Promise<string> {
  const files = await clone.listFiles(treeish);
  const replaced: string[] = [];
  const entries = new Map<string, TreeEntry>();
  const open = async (folder: string, commit: string): Promise<void> => {
    if (!(await obtain(clone, folder, commit))) return;
    replaced.push(folder);
    entries.delete(folder);
    for (const [name, entry] of await clone.listFiles(commit)) {
      entries.set(`${folder}/${name}`, entry);
      if (entry.mode === SUBMODULE) await open(`${folder}/${name}`, entry.oid);
    }
  };
  for (const folder of submodulesIn(files)) await open(folder, files.get(folder)?.oid ?? "");
  if (replaced.length === 0) return treeish;
  return clone.remember(["with submodules", await clone.treeOf(treeish), replaced], () =>
    clone.writeEntries(treeish, [...replaced, ...entries.keys()], entries),
  );
}

/** The submodules that are empty folders in a workspace. */
export async function absentSubmodules(clone: Clone, treeish: string): Promise<string[]> {
  return submodulesIn(await clone.listFiles(await withSubmodules(clone, treeish)));
}

/** Copies the commit and its files into the clone, without their history. False if no checkout has them all. */
async function obtain(clone: Clone, folder: string, commit: string): Promise<boolean> {
  const ref = `refs/submodules/${commit}`;
  if (existsSync(join(clone.gitDir, ref))) return true;
  if (isRemoteUrl(clone.repository) || !existsSync(clone.repository)) return false;
  for (const checkout of await listCheckouts(clone.repository)) {
    const source = join(checkout.folder, folder);
    if (!existsSync(join(source, ".git"))) continue;
    const find = ["rev-parse", "--quiet", "--verify", `${commit}^{tree}`];
    const found = await tryGit(source, find, { env: NO_FETCHING });
    if (found.exitCode !== 0) continue;
    const tree = found.stdout.toString().trim();
    const objects = await listObjects(source, [tree]);
    if (!objects.isWhole) continue;
    await copyObjects(source, clone.gitDir, [commit, ...objects.present]);
    await git(clone.gitDir, ["update-ref", ref, tree]);
    return true;
  }
  return false;
}
