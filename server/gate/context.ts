import type { StageLog } from "../system/stage-log";
import type { StepAside } from "../system/turns";
import type { Snapshot, Workspace } from "../workspace/workspace";

/** Whoever waits for a check: they hear how it goes, and can stop it. */
export interface Watcher {
  signal?: AbortSignal;
  onProgress?: (text: string) => void;
  /** Hears of each stage while a base is set up and checked. */
  stages?: StageLog;
}

export interface GateContext extends Watcher {
  workspace: Workspace;
  snapshot: Snapshot;
  /** Set while the check holds one of the machine's turns. */
  stepAside?: StepAside;
}
