import QuickLRU from "quick-lru";
import { evolve, fold } from "../core/run/evolve";
import type { RunState } from "../core/run/state";
import type { RunLog } from "../store/log";

const MOST_RUNS = 4;
/** States share nearly all that they hold, so one for every so many events costs little. */
const KEPT_EVERY = 40;

/** Gives a run's state as it was at any event. A run's log is read whole only once, while someone looks through it. */
export class PastStates {
  /** By run: its states after 40 events, after 80, and so on. */
  private readonly kept = new QuickLRU<string, RunState[]>({ maxSize: MOST_RUNS });

  constructor(private readonly log: RunLog) {
    log.signals.on("deleted", () => this.kept.clear());
  }

  /** Just after the latest request to the model at or before `seq`. Null if there had been none. */
  async atRequest(runId: string, seq: number): Promise<RunState | null> {
    const kept = this.kept.get(runId) ?? [];
    this.kept.set(runId, kept);
    // Some events are always read, so a run that has been deleted gives nothing.
    let end = seq;
    for (let index = Math.min(kept.length, Math.floor((seq - 1) / KEPT_EVERY)); index >= 0; index--) {
      let state = kept[index - 1];
      let found: RunState | null = null;
      const after = index * KEPT_EVERY;
      for (const logged of await this.log.read(runId, { after, limit: end - after })) {
        state = state ? evolve(state, logged) : fold([logged]);
        if (logged.seq % KEPT_EVERY === 0) kept[logged.seq / KEPT_EVERY - 1] = state;
        if (logged.event.type === "model.requested") found = state;
      }
      if (found) return found;
      end = after;
    }
    return null;
  }
}
