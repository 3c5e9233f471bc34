import { UserFacingError } from "../../core/base/errors";
import type { Landing } from "../../core/model/commit";
import { concerns } from "../../core/model/conflict";
import type { Clone } from "../../repository/clone";
import { isAncestor } from "../../repository/commits";
import { askGit, splitNul } from "../../repository/git";
import { latestStash } from "../../repository/user-checkouts";
import { recordWorkingTree } from "../../repository/working-tree";
import { isTorn } from "../interrupted-merge";
import { refuseConflicts } from "../obstacles";
import { rebaseChange } from "../rebase";
import type { SentWork } from "../request";

export interface Standing {
  /** Null if it is on no branch. */
  branch: string | null;
  head: string;
  /** An earlier try was cut short while it wrote files. */
  wasCutShort?: boolean;
}

/**
 * The checkout's `files`, with the sent work put back where it has been set aside. While any of the work is still there,
 * a file that lacks it counts as edited since and is left alone, unless it was stashed or a merge never got to write it.
 */
export async function filesWithWork(
  clone: Clone,
  landing: Landing,
  sent: SentWork,
  { branch, head, wasCutShort = false }: Standing,
  { withWork, files }: { withWork: string; files: string },
): Promise<{ filled: string; holdsWork: boolean }> {
  const pending = await clone.differing(head, withWork);
  const isSameLine = branch === sent.branch || (await isAncestor(clone.repository, sent.head, head));
  const unlike = new Set(await clone.differing(withWork, files));
  if (!pending.some((path) => unlike.has(path))) return { filled: files, holdsWork: isSameLine && pending.length > 0 };

  const torn: string[] = [];
  for (const path of wasCutShort ? pending : [])
    if (await isTorn(clone.repository, clone, landing, path)) torn.push(path);
  const whole = await clone.takeFiles(files, withWork, torn);
  const merged = await rebaseChange(clone, { base: head, tree: whole }, withWork);
  const conflictsAt = (path: string): typeof merged.conflicts => merged.conflicts.filter((one) => concerns(one, path));
  const stashed = await stashedSince(clone.repository, sent);
  const shared = await sharingLines(clone, head, withWork, whole);
  // Lines that were added and then rewritten have nothing in common with the work but their place.
  const holds = (path: string): boolean => shared.has(path) || (conflictsAt(path).length > 0 && !stashed.has(path));
  const holdsWork = isSameLine && (pending.some(holds) || (await wasMoved(clone, head, withWork)));

  const edited = new Set(await clone.differing(head, whole));
  const isSetAside = (path: string): boolean => stashed.has(path) || (wasCutShort && !edited.has(path));
  const lacking = holdsWork ? pending.filter((path) => isSetAside(path) && !holds(path)) : pending;
  refuseConflicts(lacking.flatMap(conflictsAt), "the change");
  return { filled: await clone.takeFiles(whole, merged.tree, lacking), holdsWork };
}

/** The files in which two changes to `base` remove or add the same lines. In others, their distance is the sum of their sizes. */
async function sharingLines(clone: Clone, base: string, one: string, other: string): Promise<Set<string>> {
  const sizes = async (from: string, to: string): Promise<Map<string, number>> =>
    new Map((await clone.changedFiles(from, to)).map(({ path, added, removed }) => [path, added + removed]));
  const [ofOne, ofOther, between] = await Promise.all([sizes(base, one), sizes(base, other), sizes(one, other)]);
  const shared = [...ofOne].filter(([path, size]) => {
    const [otherSize, distance] = [ofOther.get(path), between.get(path)];
    return otherSize !== undefined && (distance === undefined || distance < size + otherSize);
  });
  return new Set(shared.map(([path]) => path));
}

/** Whether most of the lines that the work adds are uncommitted somewhere else, as after a file has been renamed. */
async function wasMoved(clone: Clone, head: string, withWork: string): Promise<boolean> {
  const added = async (tree: string): Promise<string[]> =>
    ((await clone.patch(head, tree, [], 0)).match(/(?<=^\+)(?!\+\+ ).*\w.*/gm) ?? []).map((line) => line.trim());
  const everything = await recordWorkingTree(clone, head).catch((error: unknown) => {
    // A file elsewhere that can't be read as git would store it must not stop the landing.
    if (error instanceof UserFacingError) return head;
    throw error;
  });
  const [wanted, found] = [await added(withWork), new Set(await added(everything))];
  return wanted.filter((line) => found.has(line)).length > wanted.length / 2;
}

async function stashedSince(repository: string, { stash }: SentWork): Promise<Set<string>> {
  if ((await latestStash(repository)) === stash) return new Set();
  const show = ["stash", "show", "--include-untracked", "--name-only", "--no-renames", "-z"];
  return new Set(splitNul((await askGit(repository, show)) ?? ""));
}
