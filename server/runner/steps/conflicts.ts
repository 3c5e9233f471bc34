import { concerns } from "../../core/model/conflict";
import type { Candidate } from "../../core/model/verdict";
import type { RunEvent } from "../../core/run/events";
import { openConflicts } from "../../core/run/gate-state";
import { settle } from "../../core/run/settling";
import type { RunState } from "../../core/run/state";
import { REBASE_MARKER, rebaseChange } from "../../landing/rebase";
import { changeOfTree } from "../changes";
import type { Session } from "../session";

/** Moves the change to the target's tip. Its own side of each conflict is stored too, so that it can still be chosen. */
export async function rebase(session: Session, candidate: Candidate, tip: string): Promise<void> {
  const { clone } = session;
  await clone.fetch(tip, session.signal);
  const { tree, conflicts, ownTree } = await rebaseChange(clone, candidate, tip);
  const change = await changeOfTree(clone, tip, tree);
  const own = ownTree === tree ? change : await changeOfTree(clone, tip, ownTree);
  const details = conflicts.map((conflict) => ({
    ...conflict,
    own: own.files.filter(({ path }) => concerns(conflict, path)),
  }));
  const event: RunEvent = {
    type: "change.rebased",
    base: tip,
    files: change.files,
    conflicts: [...new Set(conflicts.flatMap(({ paths }) => paths))],
    ...(details.length > 0 && { details }),
  };
  await session.record([event], { blobs: own === change ? change.blobs : [...change.blobs, ...own.blobs] });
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
