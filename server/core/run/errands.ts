import { ErrandName } from "../model/errand";
import type { RunEvent } from "./events";
import type { Patch } from "./patch";
import type { RunState } from "./state";

/** Each start after the first follows a restart of the server, which the errand itself may have caused. */
const MOST_STARTS = 5;

/** Whether the run has anything for the errand to do. */
const APPLIES: Record<ErrandName, (run: RunState) => boolean> = {
  pictures: ({ setup }) => setup?.profile.preview !== undefined,
  evidence: ({ source }) => source.kind !== "undo",
};

export const isUnderReview = ({ checkpoint }: RunState): boolean => checkpoint?.kind === "merge";

export function isDue(run: RunState, errand: ErrandName): boolean {
  return isUnderReview(run) && !run.errands[errand]?.hasEnded && APPLIES[errand](run);
}

export const dueErrands = (run: RunState): ErrandName[] => ErrandName.options.filter((errand) => isDue(run, errand));

export function startErrand(run: RunState, errand: ErrandName, workerId?: string): RunEvent[] {
  if ((run.errands[errand]?.starts ?? 0) < MOST_STARTS) return [{ type: "errand.started", errand, workerId }];
  return [{ type: "errand.ended", errand, problem: `It was cut short ${MOST_STARTS} times.` }];
}

export function followErrands({ errands }: RunState, event: RunEvent, seq: number): Patch {
  switch (event.type) {
    case "gate.finished":
      return { errands: {} };
    case "errand.started": {
      const starts = (errands[event.errand]?.starts ?? 0) + 1;
      const state = { seq, workerId: event.workerId, starts, hasEnded: false, problem: null };
      return { errands: { ...errands, [event.errand]: state } };
    }
    case "errand.ended": {
      const state = { seq, starts: 0, hasEnded: true, problem: event.problem };
      return { errands: { ...errands, [event.errand]: state } };
    }
    default:
      return {};
  }
}

/** What a page is told of an errand. `stopped`: the review ended before the errand did. */
export type ErrandStanding =
  { state: "waiting" | "working" | "stopped" | "finished" } | { state: "failed"; problem: string };

/** Null if it has not begun, and is not going to. */
export function standingOf(run: RunState, errand: ErrandName): ErrandStanding | null {
  const known = run.errands[errand];
  if (known?.hasEnded) return known.problem ? { state: "failed", problem: known.problem } : { state: "finished" };
  if (!known) return isDue(run, errand) ? { state: "waiting" } : null;
  const isOwnStep = run.status === "working" && run.worker !== null && run.worker.seq < known.seq;
  return { state: isUnderReview(run) || isOwnStep ? "working" : "stopped" };
}
