import type { Actor, LoggedEvent, RunEvent } from "../core/run/events";
import type { RunState } from "../core/run/state";
import type { RunLog } from "../store/log";

export interface RecordOptions {
  actor?: Actor;
  blobs?: Uint8Array[];
}

/** Where a step reads a run's past, and puts its outcome: the log or, in a replay, a recording. */
export interface Journal {
  /** Decides on the very latest state, and records what was decided. */
  decide(decide: (run: RunState) => RunEvent[], options: RecordOptions): Promise<RunState>;
  /** Shows watchers what is going on between events. It is not stored. */
  announce(text: string): void;
  readEvents(): Promise<LoggedEvent[]>;
  readBlobs(ids: readonly string[]): Promise<ReadonlyMap<string, Uint8Array>>;
}

/** Someone cancelled the run, or another worker took it. Whatever this worker was doing no longer counts. */
export class Superseded extends Error {}

/** Whether the run still belongs to the worker whose `run.started` has this `seq`. */
export function holds({ status, worker }: RunState, startSeq: number): boolean {
  return status === "working" && worker?.seq === startSeq;
}

/** The log, for the worker whose `run.started` is at `startSeq`. It records nothing once the run has been taken from it. */
export function workerJournal(log: RunLog, runId: string, startSeq: number): Journal {
  return {
    decide(decide, options) {
      const fenced = (run: RunState): RunEvent[] => {
        if (!holds(run, startSeq)) throw new Superseded();
        return decide(run);
      };
      return log.append(runId, fenced, { actor: "harness", ...options });
    },
    announce: (text) => log.announce(runId, text),
    readEvents: () => log.read(runId),
    readBlobs: (ids) => log.readBlobs(ids),
  };
}
