import { withoutSecrets } from "../../config/secrets";
import { UserFacingError } from "../../core/base/errors";
import type { LoggedEvent, RunEvent } from "../../core/run/events";
import { evolve } from "../../core/run/evolve";
import type { RunState } from "../../core/run/state";
import { blobId } from "../../store/blobs";
import type { Journal, RecordOptions } from "../journal";
import type { Recording } from "./read";

/** Gives a step the recording as its past, and only collects its outcome. Nothing is stored. */
export class ReplayJournal implements Journal {
  /** Of the present step. */
  outcome: RunEvent[] = [];
  private past = 0;

  constructor(
    private readonly recording: Recording,
    /** With the outcome so far. */
    public state: RunState,
    private readonly secrets: readonly string[],
    readonly announce: (text: string) => void,
  ) {}

  begin(state: RunState): void {
    this.state = state;
    this.outcome = [];
    this.past = state.seq;
  }

  decide(decide: (run: RunState) => RunEvent[], { blobs = [] }: RecordOptions): Promise<RunState> {
    for (const bytes of blobs) this.recording.blobs.set(blobId(bytes), bytes);
    for (const event of withoutSecrets(decide(this.state), this.secrets)) {
      const { id: runId, seq, updatedAt: at } = this.state;
      this.state = evolve(this.state, { runId, seq: seq + 1, at, actor: "harness", cause: null, event });
      this.outcome.push(event);
    }
    return Promise.resolve(this.state);
  }

  readEvents(): Promise<LoggedEvent[]> {
    return Promise.resolve(this.recording.events.slice(0, this.past));
  }

  readBlobs(ids: readonly string[]): Promise<Map<string, Uint8Array>> {
    const blobs = new Map<string, Uint8Array>();
    for (const id of ids) {
      const bytes = this.recording.blobs.get(id);
      if (!bytes) throw new UserFacingError("environment", "A changed file held a secret, so the export left it out.");
      blobs.set(id, bytes);
    }
    return Promise.resolve(blobs);
  }
}
