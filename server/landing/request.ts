import type { SentCheckout } from "../core/model/commit";
import type { Delivered, Delivery } from "../core/model/delivery";

export type LandingOutcome =
  /** `takenAlong`: the commit is the user's own, which took the files of an interrupted merge with it. */
  | { kind: "landed"; commit: string; delivered?: Delivered; takenAlong?: true; checkout?: string }
  /** `leftBehind`: what an interrupted merge wrote in the user's checkout, and no commit holds. */
  | { kind: "moved"; tip: string; leftBehind?: string[] };

export type Arrival = Extract<LandingOutcome, { kind: "landed" }>;

/** The working tree that a change was sent from. */
export interface SentWork extends SentCheckout {
  /** The branch that it was on, and the commit that records it. */
  branch: string;
  commit: string;
  /** A reviewer has put edits of their own into the change, which the checkout lacks. */
  wasHandedBack: boolean;
}

export interface LandingRequest {
  runId: string;
  /** The task's target, which is the landing's branch too unless the delivery makes a new one. */
  target: string;
  delivery: Delivery | null;
  signal?: AbortSignal;
  /** This landing has been tried before, and may have got some way. */
  again?: boolean;
  /** Called once nothing is in the way, just before anything is pushed or the branch moves. If it throws, neither is. */
  publish?: () => Promise<void>;
  sent?: SentWork;
}
