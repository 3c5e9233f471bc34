import type { Gathered } from "../../core/model/evidence";
import type { RunEvent } from "../../core/run/events";
import type { EvidenceRequest } from "../../gate/evidence/request";
import type { Errand } from "./errand";

/** Records what is found, as it is found. */
export function recording(record: (events: RunEvent[]) => Promise<unknown>): EvidenceRequest["onFound"] {
  let known: Gathered["coverage"] | undefined;
  return async ({ coverage, mutants }) => {
    await record([
      coverage === known ? { type: "evidence.tried", mutants } : { type: "evidence.measured", coverage, mutants },
    ]);
    known = coverage;
  };
}

export const gatherEvidence: Errand = async ({ app, workspace, snapshot, signal, record }) => {
  await app.gate.gatherEvidence({ workspace, snapshot, signal, yields: true, onFound: recording(record) });
};
