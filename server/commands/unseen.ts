import { UserFacingError } from "../core/base/errors";
import { concerns } from "../core/model/conflict";
import type { FileStat } from "../core/model/verdict";
import { readingOf } from "../core/run/reading";
import { rebaseChange } from "../landing/rebase";
import { treeOfChange } from "../runner/changes";
import type { CommandContext } from "./context";
import { openChange, type OpenChange } from "./open-change";

export interface Unseen {
  /** With the counts of what is new to this person. */
  files: FileStat[];
  /** Files that they saw, and that the change now leaves alone. */
  left: string[];
}

/** What the caller has not seen of a run's change. Null if they have reviewed nothing of it before. */
export async function unseenPart(app: CommandContext, runId: string): Promise<Unseen | null> {
  if (!readingOf(await app.store.log.state(runId), app.person).earlier) return null;
  const open = await openChange(app, runId);
  const { run, base, clone } = open;
  const present = await treeOfChange(app.store.log, clone, base, run.change.files);
  const differing = await clone.changedFiles(await seenTree(app, open), present);
  const paths = new Set(run.change.files.map(({ path }) => path));
  return {
    files: differing
      .filter(({ path }) => paths.has(path))
      .map(({ path, added, removed }) => ({ path, added, removed })),
    left: differing.map(({ path }) => path).filter((path) => !paths.has(path)),
  };
}

/**
 * The present base with the edits that the caller has seen. Those from an earlier base are rebased, so that the target's
 * own commits don't show as the change's. A file that conflicts counts as unseen.
 */
export async function seenTree({ store, person }: CommandContext, { run, base, clone }: OpenChange): Promise<string> {
  const seen = readingOf(run, person).earlier ?? [];
  const treeOn = (commit: string): Promise<string> =>
    treeOfChange(
      store.log,
      clone,
      commit,
      seen.flatMap((each) => (each.base === commit ? each.file : [])),
    );
  let tree = await treeOn(base);
  for (const earlier of new Set(seen.map((each) => each.base).filter((commit) => commit !== base))) {
    const then = await treeOn(earlier).catch((error: unknown) => {
      // The target was rewritten, and this machine never had that base.
      if (error instanceof UserFacingError) return null;
      throw error;
    });
    if (!then) continue;
    const rebased = await rebaseChange(clone, { base: earlier, tree: then }, base);
    const carried = (await clone.changedFiles(base, rebased.tree))
      .map(({ path }) => path)
      .filter((path) => !rebased.conflicts.some((conflict) => concerns(conflict, path)));
    tree = await clone.takeFiles(tree, rebased.tree, carried);
  }
  return tree;
}
