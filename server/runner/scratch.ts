import { UserFacingError } from "../core/base/errors";
import { hasEnded } from "../core/run/state";
import { unlessNoLog } from "../store/damage";
import type { RunLog } from "../store/log";
import type { WorkspacePool } from "../workspace/pool";

/** A run keeps its `/tmp` while it waits, and may end then, when it has no worker that could remove it. */
export function removeScratchOfEndedRuns(log: RunLog, { scratch }: WorkspacePool): void {
  log.signals.on("appended", ({ runId, status }) => {
    if (hasEnded(status)) scratch.remove(runId).catch(console.error);
  });
  scratch.hasEnded = async (runId) => {
    try {
      return hasEnded((await log.state(runId)).status);
    } catch (error) {
      if (error instanceof UserFacingError && error.code === "not_found") return true;
      // A damaged run may be mended yet.
      return unlessNoLog(error) ?? false;
    }
  };
}
