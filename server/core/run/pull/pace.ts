// How often a forge is asked. GitHub allows 5,000 requests an hour, and doesn't count one whose answer has not changed.

const SECOND = 1000;
const HOUR = 3600 * SECOND;

/** A tenth of that allowance, less the requests of a look that begins just below the limit. */
const MOST_AN_HOUR = 480;
/** Looks that nothing has called for stop earlier, and leave the rest for news. */
const MOST_FOR_ROUTINE = 300;

/** A pull request on which something has just happened is likely to have more news soon. */
export function pauseAfter(quietMs: number): number {
  return Math.min(Math.max(quietMs / 10, 3 * SECOND), 180 * SECOND);
}

/** A conflict leaves no trace but in a whole look, which is counted. So all that are followed share two a minute. */
export const wholeLookEvery = (followed: number): number => followed * 30 * SECOND;

/** Before the next try at a forge that has failed so many times in a row. */
export const pauseAfterFaults = (faults: number): number => Math.min(5 * SECOND * 2 ** faults, 600 * SECOND);

export interface Spent {
  at: number;
  requests: number;
}

export const ofLastHour = (spent: readonly Spent[], now: number): Spent[] => spent.filter(({ at }) => now - at < HOUR);

export function hasAllowance(spent: readonly Spent[], now: number, look: "any" | "routine"): boolean {
  const used = ofLastHour(spent, now).reduce((sum, { requests }) => sum + requests, 0);
  return used < (look === "any" ? MOST_AN_HOUR : MOST_FOR_ROUTINE);
}
