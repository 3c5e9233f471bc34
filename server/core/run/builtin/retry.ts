import type { EventOf } from "../events";

// A rate limit lifts by itself, while a server that is down may well be a wrong address.
const MOST_FAILURES = { rate_limit: 20, transient: 5, overflow: 4, fatal: 1 };
const LONGEST_BACKOFF_MS = 60_000;
const LONGEST_WAIT_MS = 15 * 60_000;

/** How long to wait after these failures in a row, or null to give up. */
export function retryDelay(failures: readonly EventOf<"model.failed">[]): number | null {
  const latest = failures.at(-1);
  if (!latest) return 0;
  const alike = failures.filter(({ cause }) => cause === latest.cause).length;
  // A compaction fixes an overflow, so there is nothing to wait for.
  const backoff = latest.cause === "overflow" ? 0 : Math.min(LONGEST_BACKOFF_MS, 1000 * 2 ** (alike - 1));
  const delay = latest.retryAfterMs ?? backoff;
  return alike >= MOST_FAILURES[latest.cause] || delay > LONGEST_WAIT_MS ? null : delay;
}
