import { UserFacingError } from "../core/base/errors";
import type { RunEvent } from "../core/run/events";
import type { RunState } from "../core/run/state";
import { hearOfUndo, undoneBy } from "../core/run/undoing";

/** The part of the log that this needs. */
interface Log {
  append(runId: string, decide: (run: RunState) => RunEvent[], options: { actor: "harness" }): Promise<RunState>;
}

/**
 * Tells the run that `undo` reverts whether that revert stands, and so on down a chain of undos. Telling twice
 * records nothing. It does nothing for a run that is no undo, or has not landed.
 */
export async function tellOfUndo(
  log: Log,
  undo: Pick<RunState, "id" | "source" | "landed" | "undos" | "pull" | "task">,
): Promise<void> {
  const { id: runId, source, landed, pull, task } = undo;
  if (source.kind !== "undo" || !landed) return;
  const fact =
    pull?.state === "merged"
      ? { runId, commit: pull.mergeCommit ?? landed.commit, branch: task.target, delivered: false }
      : { runId, commit: landed.commit, branch: landed.branch, delivered: landed.delivered !== null };
  try {
    const stands = undoneBy(undo) === null && pull?.state !== "closed";
    await tellOfUndo(log, await log.append(source.runId, (run) => hearOfUndo(run, fact, stands), { actor: "harness" }));
  } catch (error) {
    // A run that has been deleted, or whose log is damaged, must not keep its undo from ending.
    if (!(error instanceof UserFacingError)) throw error;
  }
}
