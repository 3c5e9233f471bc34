import type { RunEvent } from "../../../core/run/events";
import { isAcp, type AcpRun, type RunState } from "../../../core/run/state";
import type { Session } from "../../session";

/** What a turn's end leads to. It is recorded once the files are. */
export type Sequel = (run: AcpRun) => RunEvent[];

/** How a turn comes to its end. */
export type Ending =
  /** By the agent's own word. */
  | { kind: "finished" }
  /** By Holdpoint's. Without `events`, `nextStep` says what follows. */
  | { kind: "paused"; events?: Sequel; abrupt?: boolean }
  /** `what` goes on from the agent's name. */
  | { kind: "broken"; what: string }
  /** The run was taken from this worker, or Holdpoint itself has failed. */
  | { kind: "thrown"; error: unknown };

/** What all the parts of one turn share: its way into the log, and its end. */
export class TurnLog {
  /** The first that is given holds. */
  ending: Ending | null = null;
  /** What one of Holdpoint's tools has promised. The turn ends at the next request, when the agent has that tool's result. */
  due: Sequel | null = null;
  readonly ended: Promise<Ending>;
  private resolve: (ending: Ending) => void = () => undefined;
  private queued: RunEvent[] = [];
  private writing: Promise<unknown> = Promise.resolve();

  constructor(
    readonly session: Session,
    private readonly onAdded: () => void,
  ) {
    this.ended = new Promise((resolve) => (this.resolve = resolve));
  }

  end(ending: Ending): void {
    this.ending ??= ending;
    this.resolve(this.ending);
  }

  readonly fail = (error: unknown): void => this.end({ kind: "thrown", error });

  /** Records in the background, so that the agent never waits for the database. What piles up goes in one write. */
  add(events: RunEvent[]): void {
    this.onAdded();
    const isFirst = this.queued.length === 0;
    this.queued.push(...events);
    if (isFirst) this.inOrder(() => this.session.record(this.queued.splice(0), { actor: "model" })).catch(this.fail);
  }

  /** Decides on the run as it is after all that has been added. */
  async decide(decide: (run: AcpRun) => RunEvent[], blobs?: Uint8Array[]): Promise<AcpRun> {
    return asAcp(await this.inOrder(() => this.session.decide((run) => decide(asAcp(run)), { blobs })));
  }

  latest(): Promise<AcpRun> {
    return this.decide(() => []);
  }

  private inOrder<T>(write: () => Promise<T>): Promise<T> {
    const written = this.writing.then(write);
    this.writing = written.catch(() => undefined);
    return written;
  }
}

function asAcp(run: RunState): AcpRun {
  if (!isAcp(run)) throw new Error(`Run ${run.id} has no outside agent.`);
  return run;
}
