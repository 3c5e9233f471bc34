import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { UserFacingError } from "../core/base/errors";
import { isAtOrBelow, type Conflict } from "../core/model/conflict";
import type { Candidate } from "../core/model/verdict";
import type { Clone } from "../repository/clone";
import { gitDate, HOLDPOINT_IDENTITY, writeCommit } from "../repository/commits";
import { git, splitNul, tryGit } from "../repository/git";
import type { TreeEntry } from "../repository/known-objects";
import { conflictsOf, isClash, readMergeReport, type MergeReport } from "./merge-report";

export interface Rebased {
  /** Where lines conflict it holds git's markers. */
  tree: string;
  conflicts: Conflict[];
  /** The same, with the change's own side of each conflict. */
  ownTree: string;
}

type Entries = ReadonlyMap<string, TreeEntry>;

// The user's own settings could otherwise hide a conflict, or settle one unasked.
const MERGE_CONFIG = ["merge.renames=true", "merge.directoryRenames=conflict", "core.attributesFile=/dev/null"];

/** Git names each side by its commit, so no marker that a file has as its text is taken for one of these. */
export const REBASE_MARKER = /^(<{7,}|>{7,}) [0-9a-f]{40}/m;

/** Carries a change over to another commit. */
export async function rebaseChange(clone: Clone, change: Candidate, onto: string): Promise<Rebased> {
  // Both sides become children of the base, so that it is the merge base even if the target's history was rewritten.
  const child = (tree: string): Promise<string> =>
    writeCommit(clone, {
      base: change.base,
      tree,
      message: "",
      author: HOLDPOINT_IDENTITY,
      committer: HOLDPOINT_IDENTITY,
      date: gitDate(),
    });
  const sides = [await child(await clone.treeOf(onto)), await child(change.tree)];
  const config = [...MERGE_CONFIG, "merge.default=text"].flatMap((setting) => ["-c", setting]);
  const { exitCode, stdout, stderr } = await tryGit(clone.gitDir, [
    ...config,
    ...["merge-tree", "--write-tree", "-z", ...sides],
  ]);
  const report = readMergeReport(splitNul(stdout.toString()));
  if (!report.tree || (exitCode !== 0 && exitCode !== 1)) {
    throw new UserFacingError(
      "environment",
      `The change could not be rebased, which needs git 2.38 or newer: ${stderr}`,
    );
  }
  if (exitCode === 0) return { tree: report.tree, conflicts: [], ownTree: report.tree };
  const conflicts = conflictsOf(report, sides);
  if (conflicts.length === 0)
    throw new UserFacingError("environment", "The change conflicts with its target, and git doesn't say where.");
  return arrange(clone, report, conflicts, { target: onto, change: change.tree, labels: sides });
}

/**
 * Where a file meets a folder or a link, git moves one of them to a name of its own making, and that may be the
 * target's. Here the target's always keeps its place, and the change's is set aside.
 */
async function arrange(
  clone: Clone,
  report: MergeReport,
  found: readonly Conflict[],
  sides: { target: string; change: string; labels: string[] },
): Promise<Rebased> {
  const merged = await clone.listFiles(report.tree);
  const target = await clone.listFiles(sides.target);
  const change = await clone.listFiles(sides.change);
  const shown = new Map(merged);
  const own = new Map(merged);
  const within = (entries: Entries, place: string): [string, TreeEntry][] =>
    [...entries].filter(([path]) => isAtOrBelow(path, place));
  // The target may have renamed the file, and then only git's report has the change's version under the new name.
  const ownEntry = (path: string): TreeEntry | undefined => change.get(path) ?? report.stages.get(path)?.change;

  const conflicts = found.map((conflict): Conflict => {
    const [place = ""] = conflict.paths;
    if (conflict.kind === "folder_moved") return conflict;
    if (!isClash(conflict)) {
      for (const path of conflict.paths) {
        const entry = ownEntry(path);
        if (entry) own.set(path, entry);
        else own.delete(path);
      }
      return conflict;
    }
    const madeUp = sides.labels.map((label) => `${place}~${label}`);
    const file = [place, ...madeUp].map(ownEntry).find(Boolean);
    const entries: [string, TreeEntry][] = file ? [[place, file]] : within(merged, place);
    for (const path of [...within(merged, place).map(([path]) => path), ...madeUp]) {
      shown.delete(path);
      own.delete(path);
    }
    let aside = `${place}~change`;
    while (within(merged, aside).length > 0) aside += "~";
    for (const [path, entry] of within(target, place)) shown.set(path, entry);
    for (const [path, entry] of entries) {
      shown.set(aside + path.slice(place.length), entry);
      own.set(path, entry);
    }
    return { ...conflict, aside };
  });
  return {
    tree: await rewrite(clone, report.tree, merged, shown),
    conflicts,
    ownTree: await rewrite(clone, report.tree, merged, own),
  };
}

async function rewrite(clone: Clone, tree: string, before: Entries, after: Entries): Promise<string> {
  const removed = [...before.keys()].filter((path) => !after.has(path));
  const written = [...after].filter(([path, entry]) => before.get(path) !== entry);
  const input = [
    ...removed.map((path) => `0 ${"0".repeat(tree.length)}\t${path}\0`),
    ...written.map(([path, { mode, oid }]) => `${mode} ${oid}\t${path}\0`),
  ].join("");
  if (!input) return tree;
  const folder = await mkdtemp(join(clone.folder, "tmp-"));
  try {
    const env = { GIT_INDEX_FILE: join(folder, "index") };
    await git(clone.gitDir, ["read-tree", tree], { env });
    await git(clone.gitDir, ["update-index", "-z", "--index-info"], { env, input });
    return await git(clone.gitDir, ["write-tree"], { env });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
