import type { Snapshot, Workspace } from "../workspace/workspace";

export interface GateContext {
  workspace: Workspace;
  snapshot: Snapshot;
  signal?: AbortSignal;
  onProgress?: (text: string) => void;
  /** Told when the wait for a turn begins, and when it is over. */
  onWait?: (isWaiting: boolean) => Promise<void>;
}
