import { join } from "node:path";
import { listSome } from "../../core/base/text";
import { differingPaths, type Clone } from "../../repository/clone";
import { copyObjects, listObjects } from "../../repository/copy-objects";
import { onlyFiltersOf } from "../../repository/forms/filters";
import { git, OWN_INDEX } from "../../repository/git";
import type { WritingMark } from "../interrupted-merge";
import { InTheWay, pathsInTheWay, statOf } from "../obstacles";
import type { SwapSteps } from "../swap-checkout";
import type { Plan, TreeMove } from "./plan";

const ON_OWN_INDEX = `GIT_INDEX_FILE=$FILES_INDEX git "$@" ${Object.entries(OWN_INDEX)
  .map(([key, value]) => `-c ${key}=${value}`)
  .join(" ")}`;

/** Git would overwrite an ignored file without a word. */
export async function requireWayClear(clone: Clone, { files }: Plan): Promise<void> {
  const [from, to] = await Promise.all([clone.listFiles(files.from), clone.listFiles(files.to)]);
  const added = differingPaths(from, to).filter((path) => !from.has(path));
  if (added.length === 0) return;
  const found = await pathsInTheWay(clone.repository, added);
  const theirs = found.filter((path) => (!from.has(path) || to.has(path)) && statOf(clone.repository, path));
  if (theirs.length > 0) throw new InTheWay(`Your uncommitted work on ${listSome(theirs, 10)} is in the way.`);
}

/**
 * Hands `write` the steps that carry out a plan. Git replaces a file or a staged entry only if it still is as the plan
 * found it, so what is typed at this very moment is safe too.
 */
export async function carryOut(
  clone: Clone,
  plan: Plan,
  write: (steps: SwapSteps) => Promise<void>,
  mark?: WritingMark,
): Promise<void> {
  const [files, index] = [await changedPart(clone, plan.files), await changedPart(clone, plan.index)];
  const trees = [files, index].flatMap((move) => (move ? [move.from, move.to] : []));
  if (trees.length > 0) await copyToUser(clone, trees);
  const filters = await onlyFiltersOf(clone, { base: plan.files.from, tree: plan.files.to });
  const commands = [
    files && `${ON_OWN_INDEX} read-tree --no-recurse-submodules ${files.from}`,
    // A refresh exits with 1 for any edited file.
    files && `{ ${ON_OWN_INDEX} update-index -q --refresh || true; }`,
    files && `${ON_OWN_INDEX} read-tree -m -u --no-recurse-submodules ${files.from} ${files.to}`,
    index && `git "$@" read-tree -m -i --no-recurse-submodules ${index.from} ${index.to}`,
    '{ git "$@" update-index -q --refresh || true; }',
  ];
  await clone.inTemporaryFolder((folder) =>
    write({
      script: commands.filter(Boolean).join(" && "),
      env: { ...filters, FILES_INDEX: join(folder, "index") },
      beforeWriting: () => Promise.resolve(files ? mark?.set() : undefined),
      onDeclined() {
        if (!mark?.wasLeft) mark?.clear();
      },
    }),
  );
}

export async function copyToUser(clone: Clone, revisions: readonly string[]): Promise<void> {
  await copyObjects(clone.gitDir, clone.repository, (await listObjects(clone.gitDir, revisions)).present);
}

/** Both trees with only the paths at which they differ, so that git looks at no other. */
async function changedPart(clone: Clone, move: TreeMove): Promise<TreeMove | null> {
  const paths = await clone.differing(move.from, move.to);
  if (paths.length === 0) return null;
  const empty = await git(clone.gitDir, ["mktree"]);
  return { from: await clone.takeFiles(empty, move.from, paths), to: await clone.takeFiles(empty, move.to, paths) };
}
