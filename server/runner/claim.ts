import type { RunState } from "../core/run/state";
import type { Session } from "./session";

/** The terms on which a queue has given a run to a worker. */
export interface Claim {
  /** In a team. */
  workerId?: string;
  mayStart(run: RunState): boolean;
  /** Whether other runs come first, so that `goesOn` will wait. */
  mustWait?(run: RunState): boolean;
  /** Called before each step, and may wait. False gives the run back to the queue. */
  goesOn(run: RunState, session: Session): Promise<boolean>;
  /** Whether an error says only that the log can't be reached, so that the run is not to blame. */
  isOutage?(error: unknown): boolean;
  /** For a fault that may be this machine's alone: whether the run is left to another. */
  passesOn?(run: RunState): Promise<boolean>;
  end?(): void;
}
