import { UserFacingError } from "../../core/base/errors";
import type { ErrandName } from "../../core/model/errand";
import type { RunEvent } from "../../core/run/events";
import type { RunState } from "../../core/run/state";
import type { Clone } from "../../repository/clone";
import type { Project } from "../../store/projects";
import type { Store } from "../../store/store";
import type { Snapshot, Workspace } from "../../workspace/workspace";
import { snapshotOf, treeOfChange } from "../changes";
import type { SessionParts } from "../session";

export interface ErrandContext {
  app: SessionParts;
  project: Project;
  /** As it was when the errand began. */
  run: RunState;
  /** A spare one, which may hold anything. */
  workspace: Workspace;
  /** The gated tree. */
  snapshot: Snapshot;
  /** Aborts once the errand is no longer wanted. */
  signal: AbortSignal;
  /** Throws if the errand is no longer wanted, or has gone to another worker. */
  record: (events: RunEvent[], blobs?: Uint8Array[]) => Promise<RunState>;
}

/** It may be cut short at any point, and then begins again. A `UserFacingError` ends it, and the page shows why. */
export type Errand = (context: ErrandContext) => Promise<void>;

export type ErrandTable = Record<ErrandName, Errand>;

/** For a run that no worker holds. */
export function snapshotOfRun({ store }: { store: Store }, clone: Clone, run: RunState): Promise<Snapshot> {
  return snapshotOf(run, (base, files) => treeOfChange(store.log, clone, base, files));
}

/** A run's gate had consent to run its code on some machine, at some time. This asks for it here and now. */
export function requireConsent({ pool }: SessionParts, { settings }: Project, { task }: RunState): void {
  const { problem } = pool.machine.sandbox;
  if (problem && !settings.sandboxWaived && !task.noSandbox)
    throw new UserFacingError("environment", `This machine has no sandbox to run the change in. ${problem}`);
}
