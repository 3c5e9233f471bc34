import type { RequestFailure } from "../model/conversation";

/**
 * The least wait after an outage. A passing failure that names a wait is an outage: the server is there, and is in
 * trouble. One that names none may well be a wrong address.
 */
export const OUTAGE_WAIT_MS = 1000;

// A rate limit lifts by itself, and so does an outage. These come to 14 and 10 minutes.
const MOST_FAILURES = { rate_limit: 20, outage: 16, transient: 5, overflow: 4, fatal: 1 };
const LONGEST_BACKOFF_MS = 60_000;
const LONGEST_WAIT_MS = 15 * 60_000;

/** How long to wait after these failures in a row, or null to give up. */
export function retryDelay(failures: readonly RequestFailure[]): number | null {
  const latest = failures.at(-1);
  if (!latest) return 0;
  const alike = failures.filter(({ cause }) => cause === latest.cause);
  const isOutage = latest.cause === "transient" && alike.some(({ retryAfterMs }) => retryAfterMs !== null);
  // A compaction fixes an overflow, so there is nothing to wait for.
  const backoff = latest.cause === "overflow" ? 0 : Math.min(LONGEST_BACKOFF_MS, 1000 * 2 ** (alike.length - 1));
  // An overloaded server that says "in a second" each time would use up the tries long before it is back.
  const delay = isOutage ? Math.max(backoff, latest.retryAfterMs ?? 0) : (latest.retryAfterMs ?? backoff);
  return alike.length >= MOST_FAILURES[isOutage ? "outage" : latest.cause] || delay > LONGEST_WAIT_MS ? null : delay;
}
