import type { ModelConnection } from "../config/model-connection";
import type { Requester, Role } from "../core/model/roles";
import type { RunState } from "../core/run/state";
import type { Session } from "./session";

/** A worker's claim on one run: the terms on which a queue has handed it over. */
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
  /** In a team: why the project may pay for no further request to this model, or null. */
  whyOverCap?(projectId: string, model: ModelConnection): Promise<string | null>;
  /** In a team: what a person, or the key that they used, may do now. Null if either is gone. */
  roleOf?(person: Requester): Promise<Role | null>;
  end?(): void;
}
