import { UserFacingError } from "../core/base/errors";
import { applyDelta, type FileChange } from "../core/model/change";
import { commitOf } from "../core/model/source";
import type { Candidate } from "../core/model/verdict";
import type { RunState } from "../core/run/state";
import { differingPaths, type Clone } from "../repository/clone";
import { isAttributesFile } from "../repository/forms/attributes";
import { whyNotStorable } from "../repository/forms/filters";
import { treeOfChange } from "./changes";
import type { Journal } from "./journal";

export type Past = Pick<Journal, "readEvents" | "readBlobs">;

const BY_HAND = "Commit that part with your own git, where the filter is set up.";

/**
 * Refuses a change that would put under a filter what the filter has not stored. The rules may have changed since its
 * files were written, so this comes before the gate and before every commit.
 */
export async function requireStorable(past: Past, clone: Clone, run: RunState, candidate: Candidate): Promise<void> {
  const { base, tree } = candidate;
  const old = await clone.listFiles(base);
  const files = await clone.listFiles(tree);
  const written = new Map(differingPaths(old, files).map((path) => [path, files.get(path) ?? null]));
  const trusted = (): Promise<string[]> => committedTrees(past, clone, run);
  const why = await whyNotStorable(clone, { base, tree, written, trusted, keepsFilters: run.source.kind === "undo" });
  if (why) throw new UserFacingError("conflict", `${why} ${BY_HAND} "holdpoint show ${run.id} --diff" has the change.`);
}

/** What people have committed for this run: the branch under review or its pull request, and whatever they handed back. */
async function committedTrees(past: Past, clone: Clone, { source, pull }: RunState): Promise<string[]> {
  const trees: string[] = [];
  const from = commitOf(source);
  if (from) {
    await clone.fetch(from.commit);
    trees.push(await clone.treeOf(from.kind === "undo" ? `${from.commit}^` : from.commit));
  }
  if (pull?.round?.head) {
    await clone.fetch(pull.round.head);
    trees.push(await clone.treeOf(pull.round.head));
  }
  // Bytes that the run had before they were first handed back have not been through a filter on the way.
  const byPerson = new Map<string, boolean>();
  let base = "";
  let isHandBack = false;
  let files: FileChange[] = [];
  for (const { event } of await past.readEvents()) {
    if (event.type === "change.replaced") isHandBack = event.by === "hand_back";
    if (event.type === "workspace.prepared") base = event.base;
    if (event.type === "change.rebased") ({ base, files } = event);
    else if (event.type === "files.changed") files = applyDelta(files, event);
    else continue;
    for (const { content } of files) if (content && !byPerson.has(content.blob)) byPerson.set(content.blob, isHandBack);
    if (isHandBack) {
      const theirs = files.filter(
        ({ path, content }) => !content || isAttributesFile(path) || byPerson.get(content.blob),
      );
      trees.push(await treeOfChange(past, clone, base, theirs));
    }
    isHandBack = false;
  }
  return trees;
}
