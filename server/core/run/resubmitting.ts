import { cancelRun } from "./decisions";
import type { RunEvent } from "./events";
import { hasEnded, isOnItsWayToLand, type RunState } from "./state";

/** Ends a review in favour of the newer one `by`. One that is approved and on its way goes on, unless it is blocked. */
export function replaceReview(run: RunState, by: string): RunEvent[] {
  const isLanding = run.status === "blocked" ? run.stop.mayHaveLanded : !run.checkpoint && isOnItsWayToLand(run);
  if (hasEnded(run.status) || isLanding) return [];
  return cancelRun(run).map((event) => (event.type === "run.cancelled" ? { ...event, replacedBy: by } : event));
}
