import { UserFacingError } from "../../core/base/errors";
import type { RunState } from "../../core/run/state";
import { recording } from "../errands/evidence";
import type { Session } from "../session";

/** The errand, as a step of a run whose policy waits for it. What can't be gathered stops no run: a person is asked. */
export async function gatherEvidenceFirst(session: Session, run: RunState): Promise<void> {
  const { app, clone, signal, announce: onProgress } = session;
  const snapshot = await session.snapshot(run);
  await session.record([{ type: "errand.started", errand: "evidence", workerId: run.worker?.workerId }]);
  const onFound = recording((events) => session.record(events));
  let problem: string | null = null;
  try {
    await app.pool.withSpare(clone, (workspace) => {
      workspace.waiter = { holder: session.services?.holder, onWait: session.noteWait };
      return app.gate.gatherEvidence({ workspace, snapshot, signal, onProgress, onFound });
    });
  } catch (error) {
    if (signal.aborted || !(error instanceof UserFacingError)) throw error;
    problem = error.message;
  }
  await session.record([{ type: "errand.ended", errand: "evidence", problem }]);
}
