import { setImmediate } from "node:timers/promises";
import QuickLRU from "quick-lru";
import type { LoggedEvent } from "../core/run/events";
import { evolve, fold } from "../core/run/evolve";
import type { RunState } from "../core/run/state";
import type { RunLog } from "../store/log";

const MOST_RUNS = 4;
/** States share nearly all that they hold, so one for every so many events costs little. */
const KEPT_EVERY = 40;

const next = (state: RunState | undefined, logged: LoggedEvent): RunState =>
  state ? evolve(state, logged) : fold([logged]);

/** Gives a run's state as it was at any event. A run's log is read whole only once, while someone looks through it. */
export class PastStates {
  /** By run: its states after 40 events, after 80, and so on. */
  private readonly kept = new QuickLRU<string, RunState[]>({ maxSize: MOST_RUNS });
  private readonly closing = new AbortController();
  private reading: Promise<unknown> = Promise.resolve();

  constructor(private readonly log: RunLog) {
    log.signals.on("deleted", () => this.kept.clear());
  }

  /** Begins to read a run up to `seq`, one run at a time. Whoever then asks for a state meets any fault again. */
  readAhead(runId: string, seq: number): void {
    this.reading = this.reading.then(() => this.keepBefore(runId, seq)).catch(() => undefined);
  }

  /** Just after the latest request to the model at or before `seq`. Null if there had been none. */
  async atRequest(runId: string, seq: number): Promise<RunState | null> {
    const kept = await this.keepBefore(runId, seq);
    // Some events are always read, so a run that has been deleted gives nothing.
    let end = seq;
    for (let index = Math.min(kept.length, Math.floor((seq - 1) / KEPT_EVERY)); index >= 0; index--) {
      let state = kept[index - 1];
      let found: RunState | null = null;
      const after = index * KEPT_EVERY;
      for (const logged of await this.log.read(runId, { after, limit: end - after })) {
        state = next(state, logged);
        if (logged.event.type === "model.requested") found = state;
      }
      if (found) return found;
      end = after;
    }
    return null;
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.reading;
  }

  /** It goes a piece at a time, so that other requests are answered meanwhile, and several callers share the work. */
  private async keepBefore(runId: string, seq: number): Promise<RunState[]> {
    const kept = this.kept.get(runId) ?? [];
    this.kept.set(runId, kept);
    for (;;) {
      await setImmediate(undefined, { signal: this.closing.signal });
      const index = kept.length;
      if ((index + 1) * KEPT_EVERY >= seq) return kept;
      const events = await this.log.read(runId, { after: index * KEPT_EVERY, limit: KEPT_EVERY });
      if (events.length < KEPT_EVERY) return kept;
      kept[index] ??= events.reduce(next, kept[index - 1]) as RunState;
    }
  }
}
