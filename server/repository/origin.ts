import type { Delivered, Delivery, LandAs } from "../core/model/delivery";
import type { Landing } from "../core/run/events";

export type LandingOutcome =
  /** `takenAlong`: the commit is the user's own, which took the files of an interrupted merge with it. */
  | { kind: "landed"; commit: string; delivered?: Delivered; takenAlong?: true }
  /** `leftBehind`: what an interrupted merge wrote in the user's checkout, and no commit holds. */
  | { kind: "moved"; tip: string; leftBehind?: string[] };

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
}

/** Where a clone's commits come from and where its changes land: a folder of the user's, or a remote. */
export interface Origin {
  /** The repository whose git configuration says who commits, and whether they sign. */
  readonly configuredIn: string;
  objectFormat(): Promise<string>;
  branches(): Promise<string[]>;
  /** The branch that its HEAD names, which need not exist. */
  headBranch(): Promise<string | null>;
  findBranch(branch: string): Promise<string | null>;
  /** Like `findBranch`, but a missing branch is an error that names the others. */
  branchTip(branch: string, signal?: AbortSignal): Promise<string>;
  /** Work in a checkout of the branch that no commit holds. */
  uncommitted(branch: string): Promise<string[]>;
  /** Copies a commit with its history into the clone, under `ref`. Others call `Clone.fetch`. */
  download(commit: string, ref: string, signal: AbortSignal): Promise<void>;
  /** Makes a branch, which must be new, of a commit in the clone. */
  createBranch(branch: string, commit: string): Promise<void>;
  /** The remote that a delivery from this target is pushed to, or null if it stays local. */
  deliveryRemote(target: string, way: LandAs): Promise<string | null>;
  /** Puts the commit on its branch, if the tip is still the base. It is safe to call again, from any clone. */
  land(landing: Landing, request: LandingRequest): Promise<LandingOutcome>;
}

/** The branch for a new project's tasks. */
export async function usualTarget(origin: Origin): Promise<string | null> {
  const [head, branches] = await Promise.all([origin.headBranch(), origin.branches()]);
  return [head, "main", "master", branches[0]].find((name) => name && branches.includes(name)) ?? null;
}
