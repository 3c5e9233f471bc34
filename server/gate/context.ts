import type { Snapshot, Workspace } from "../workspace/workspace";

export interface GateContext {
  workspace: Workspace;
  snapshot: Snapshot;
  signal?: AbortSignal;
  onProgress?: (text: string) => void;
}
