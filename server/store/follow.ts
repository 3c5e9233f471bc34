import { setTimeout as sleep } from "node:timers/promises";
import type { LoggedEvent } from "../run/events";
import type { RunState } from "../run/state";
import type { RunLog } from "./log";

const PAGE = 500;
const LIVE_INTERVAL_MS = 80;
const LIVE_CHARACTERS = 4000;
const LONGEST_WAIT_MS = 20_000;

/** A stored event, or what is going on after the event numbered `seq`. */
export type LogUpdate = LoggedEvent | { seq: number; live: string };

/** Every event after `after`, then each new one: once each and in order, until the signal aborts. */
export async function* followLog(
  log: RunLog,
  runId: string,
  after: number,
  signal: AbortSignal,
): AsyncGenerator<LogUpdate> {
  // A slow reader gets only the newest live text, so nothing piles up for it.
  const due: { events: boolean; live: string | null } = { events: true, live: null };
  let wake = (): void => undefined;
  const onAppended = (run: RunState): void => {
    if (run.id !== runId) return;
    Object.assign(due, { events: true, live: null });
    wake();
  };
  const onLive = (id: string, text: string): void => {
    if (id !== runId) return;
    due.live = text;
    wake();
  };
  const onAbort = (): void => wake();

  // Listening starts before the first read, so that no event can fall between the two.
  log.signals.on("appended", onAppended).on("live", onLive);
  signal.addEventListener("abort", onAbort);
  try {
    for (let seq = after; !signal.aborted;) {
      if (due.events) {
        due.events = false;
        const events = await log.read(runId, { after: seq, limit: PAGE });
        due.events ||= events.length === PAGE;
        seq = events.at(-1)?.seq ?? seq;
        yield* events;
      } else if (due.live !== null) {
        const live = due.live.slice(-LIVE_CHARACTERS);
        due.live = null;
        yield { seq, live };
        await sleep(LIVE_INTERVAL_MS);
      } else {
        await new Promise<void>((resolve) => (wake = resolve));
      }
    }
  } finally {
    log.signals.off("appended", onAppended).off("live", onLive);
    signal.removeEventListener("abort", onAbort);
  }
}

/** Returns once the run has an event after `after`, or after a while without one. */
export async function waitForEvents(log: RunLog, runId: string, after: number, signal?: AbortSignal): Promise<void> {
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const patience = setTimeout(abort, LONGEST_WAIT_MS);
  signal?.addEventListener("abort", abort);
  for await (const update of followLog(log, runId, after, stop.signal)) if ("event" in update) break;
  clearTimeout(patience);
  signal?.removeEventListener("abort", abort);
}
