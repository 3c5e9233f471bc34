import type { LoggedEvent } from "../run/events";
import type { RunState } from "../run/state";
import type { RunLog } from "./log";

const PAGE = 500;

/** Every event after `after`, then each new one: once each and in order, until the signal aborts. */
export async function* followLog(log: RunLog, runId: string, after: number, signal: AbortSignal): AsyncGenerator<LoggedEvent> {
  let behind = true;
  let wake = (): void => undefined;
  const nudge = (run?: RunState): void => {
    if (run && run.id !== runId) return;
    behind = true;
    wake();
  };
  const stop = (): void => nudge();
  // Listening starts before the first read, so that no event can fall between the two.
  log.signals.on("appended", nudge);
  signal.addEventListener("abort", stop);
  try {
    for (let cursor = after; !signal.aborted; ) {
      if (!behind) await new Promise<void>((resolve) => (wake = resolve));
      behind = false;
      const events = signal.aborted ? [] : await log.read(runId, { after: cursor, limit: PAGE });
      if (events.length === PAGE) behind = true;
      cursor = events.at(-1)?.seq ?? cursor;
      yield* events;
    }
  } finally {
    log.signals.off("appended", nudge);
    signal.removeEventListener("abort", stop);
  }
}
