import { messageOf } from "../../core/base/errors";
import type { Gathered, ShownVerdict } from "../../core/model/evidence";
import type { Verdict } from "../../core/model/verdict";
import { reportOf, type EvidenceReport } from "../../core/views/evidence";
import type { Gate } from "../../gate/gate";
import type { Clone } from "../../repository/clone";
import type { WorkspacePool } from "../../workspace/pool";
import type { Snapshot } from "../../workspace/workspace";

/** A verdict, with a report if evidence was asked for. */
export type Checked = ShownVerdict & { report?: EvidenceReport };

interface Gathering {
  gate: Gate;
  pool: WorkspacePool;
  clone: Clone;
  snapshot: Snapshot;
  signal: AbortSignal;
  onProgress: (text: string) => void;
}

/** Adds the evidence to a verdict that belongs to no run. Whatever goes wrong with that, the verdict stands. */
export async function withEvidence(verdict: Verdict, { gate, pool, clone, ...request }: Gathering): Promise<Checked> {
  let gathered: Gathered | null = null;
  const checked = (problem?: string): Checked => {
    const report = reportOf(gathered, problem === undefined ? { state: "finished" } : { state: "failed", problem });
    return { ...verdict, evidence: report.evidence, report };
  };
  if (!verdict.passed) return checked("The change must pass the checks first.");
  const onFound = (soFar: Gathered): Promise<void> => {
    gathered = soFar;
    return Promise.resolve();
  };
  try {
    gathered = await pool.withSpare(clone, (workspace) => gate.gatherEvidence({ ...request, workspace, onFound }));
    return checked();
  } catch (error) {
    if (request.signal.aborted) throw error;
    return checked(messageOf(error));
  }
}
