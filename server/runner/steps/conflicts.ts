import { concerns } from "../../core/model/conflict";
import type { Candidate } from "../../core/model/verdict";
import type { RunEvent } from "../../core/run/events";
import { openConflicts } from "../../core/run/gate-state";
import { settle } from "../../core/run/settling";
import type { RunState } from "../../core/run/state";
import { REBASE_MARKER, rebaseChange, type Rebased } from "../../landing/rebase";
import type { Clone } from "../../repository/clone";
import { changeOfTree } from "../changes";
import type { Session } from "../session";

/** Moves the change to the target's tip. */
export async function rebase(session: Session, candidate: Candidate, tip: string): Promise<void> {
  const { clone } = session;
  await clone.fetch(tip, session.signal);
  const { event, blobs } = await storeRebased(clone, tip, await rebaseChange(clone, candidate, tip));
  await session.record([event], { blobs });
}

/**
 * A rebased tree as a change to `base`. Its own side of each conflict is stored too, so that it can still be chosen. So
 * is the `other` side, if that is not the base.
 */
export async function storeRebased(
  clone: Clone,
  base: string,
  { tree, conflicts, ownTree }: Rebased,
  other?: { branch: string; tree: string },
): Promise<{ event: RunEvent; blobs: Uint8Array[] }> {
  const change = await changeOfTree(clone, base, tree);
  const own = ownTree === tree ? change : await changeOfTree(clone, base, ownTree);
  const theirs = other && conflicts.length > 0 ? await changeOfTree(clone, base, other.tree) : undefined;
  const details = conflicts.map((conflict) => ({
    ...conflict,
    own: own.files.filter(({ path }) => concerns(conflict, path)),
    ...(theirs && { with: other?.branch, theirs: theirs.files.filter(({ path }) => concerns(conflict, path)) }),
  }));
  const event: RunEvent = {
    type: "change.rebased",
    base,
    files: change.files,
    conflicts: [...new Set(conflicts.flatMap(({ paths }) => paths))],
    ...(details.length > 0 && { details }),
    ...(other && { moved: other.branch }),
  };
  return { event, blobs: [...new Set([change, own, theirs])].flatMap((side) => side?.blobs ?? []) };
}

/** It comes before the formatter, which could make git's markers look like anything. */
export async function checkConflicts(session: Session, run: RunState): Promise<void> {
  const conflicts = openConflicts(run.gate);
  const files = run.change.files.flatMap(({ path, content }) =>
    content && conflicts.some((conflict) => concerns(conflict, path)) ? { path, blob: content.blob } : [],
  );
  const blobs = await session.journal.readBlobs(files.map(({ blob }) => blob));
  const marked = files.filter(({ blob }) => REBASE_MARKER.test(new TextDecoder().decode(blobs.get(blob))));
  await session.record(
    settle(
      run,
      marked.map(({ path }) => path),
    ),
  );
}
