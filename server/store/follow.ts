import type { LoggedEvent } from "../core/run/events";
import { isRunnable } from "../core/run/state";
import type { RunRow } from "../core/views/row";
import { entryOf, type TimelineEntry } from "../core/views/timeline";
import { unlessNoLog } from "./damage";
import type { Advance, RunLog } from "./log";

const PAGE = 500;
const LIVE_INTERVAL_MS = 80;
const LIVE_CHARACTERS = 4000;
const BURST_MS = 200;
const LONGEST_WAIT_MS = 20_000;

/** For each run that is being watched, the `seq` of the last event that the watcher has. */
export type Cursors = ReadonlyMap<string, number>;

export interface Update {
  /** The next events of watched runs: each once, and in order. */
  entries: { runId: string; entries: TimelineEntry[] }[];
  /** What watched runs are doing after their event `seq`, such as the model's text so far. Never stored. */
  live: { runId: string; seq: number; text: string }[];
  /** Any runs that have moved on, watched or not. `news` says that one has just come to need a person, or ended. */
  rows: { row: RunRow; news: boolean }[];
  /** Runs or a project have been deleted. */
  deleted?: true;
}

/**
 * Catches up from the cursors, then follows until the signal aborts or the log resets. The first update comes at once, even if empty.
 * Nothing piles up for a slow reader: it gets only the newest rows and live text, and reads events from the log.
 */
export async function* watchLog(log: RunLog, from: Cursors, signal: AbortSignal): AsyncGenerator<[Update, Cursors]> {
  const cursors = new Map(from);
  /** A run's latest append, which spares a reader who is up to date a query. */
  const behind = new Map<string, readonly LoggedEvent[]>([...from.keys()].map((runId) => [runId, []]));
  const live = new Map<string, string>();
  const moved = new Map<string, Advance>();
  const unsent = { deletion: false };
  let isOver = signal.aborted;
  let wake = (): void => undefined;
  let liveTimer: NodeJS.Timeout | undefined;

  const onAppended = (advance: Advance): void => {
    const { runId, status, events } = advance;
    const earlier = moved.get(runId);
    moved.set(runId, earlier?.news && earlier.status === status ? { ...advance, news: true } : advance);
    if (cursors.has(runId)) behind.set(runId, events);
    live.delete(runId);
    wake();
  };
  const onLive = (runId: string, text: string): void => {
    if (!cursors.has(runId)) return;
    live.set(runId, text);
    liveTimer ??= setTimeout(() => {
      liveTimer = undefined;
      wake();
    }, LIVE_INTERVAL_MS);
  };
  const onDeleted = (): void => {
    unsent.deletion = true;
    wake();
  };
  const end = (): void => {
    isOver = true;
    wake();
  };

  async function catchUp(runId: string, latest: readonly LoggedEvent[]): Promise<TimelineEntry[]> {
    const after = cursors.get(runId) ?? 0;
    // The stream serves other runs too, and a damaged one's row says what is wrong.
    const stored = (): Promise<LoggedEvent[] | undefined> => log.read(runId, { after, limit: PAGE }).catch(unlessNoLog);
    const events = latest[0]?.seq === after + 1 ? latest : ((await stored()) ?? []);
    if (events.length === PAGE) behind.set(runId, []);
    cursors.set(runId, events.at(-1)?.seq ?? after);
    return events.map(entryOf);
  }

  // Listening starts before the first read, so that no event can fall between the two.
  log.signals.on("appended", onAppended).on("live", onLive).on("deleted", onDeleted).on("reset", end);
  signal.addEventListener("abort", end);
  try {
    while (!isOver) {
      const update: Update = { entries: [], live: [], rows: [] };
      if (unsent.deletion) update.deleted = true;
      unsent.deletion = false;
      for (const [runId, latest] of drain(behind))
        update.entries.push({ runId, entries: await catchUp(runId, latest) });
      for (const [, advance] of drain(moved)) {
        const row = await Promise.resolve(advance.row()).catch(unlessNoLog);
        if (row) update.rows.push({ row, news: advance.news && row.status === advance.status });
      }
      update.live = drain(live).map(([runId, text]) => {
        return { runId, seq: cursors.get(runId) ?? 0, text: text.slice(-LIVE_CHARACTERS) };
      });
      yield [update, cursors];
      while (!isOver && !unsent.deletion && behind.size + moved.size === 0 && (live.size === 0 || liveTimer)) {
        await new Promise<void>((resolve) => (wake = resolve));
      }
    }
  } finally {
    clearTimeout(liveTimer);
    log.signals.off("appended", onAppended).off("live", onLive).off("deleted", onDeleted).off("reset", end);
    signal.removeEventListener("abort", end);
  }
}

function drain<Value>(map: Map<string, Value>): [string, Value][] {
  const all = [...map];
  map.clear();
  return all;
}

/** Returns once the run has an event after `after`, or after a while without one. A burst of events is waited out. */
export async function waitForEvents(log: RunLog, runId: string, after: number, signal?: AbortSignal): Promise<void> {
  let done = (): void => undefined;
  const over = new Promise<void>((resolve) => (done = resolve));
  const timers = [setTimeout(done, LONGEST_WAIT_MS)];
  const look = ({ runId: id, seq, status }: Pick<Advance, "runId" | "seq" | "status">): void => {
    if (id !== runId || seq <= after) return;
    if (isRunnable(status)) timers.push(setTimeout(done, BURST_MS));
    else done();
  };
  log.signals.on("appended", look).on("reset", done);
  signal?.addEventListener("abort", done);
  try {
    look({ ...(await log.state(runId)), runId });
    await over;
  } finally {
    timers.forEach(clearTimeout);
    log.signals.off("appended", look).off("reset", done);
    signal?.removeEventListener("abort", done);
  }
}
