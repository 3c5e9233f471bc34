import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Clone } from "../project/clone";
import { tryLock, type ProcessLock } from "../settings/process-lock";
import type { Machine } from "./toolchain";
import { Workspace } from "./workspace";

interface Slot {
  workspace: Workspace;
  lock: ProcessLock;
  busy: boolean;
}

/** Lends workspaces. They stay installed between runs, and belong to one process at a time. */
export class WorkspacePool {
  private readonly slots: Slot[] = [];

  constructor(readonly machine: Machine) {}

  async acquire(clone: Clone): Promise<Workspace> {
    // The one used last comes first: it is the likeliest to hold the right packages and a warm compiler.
    const idle = this.slots.findLast((slot) => !slot.busy && slot.workspace.clone.folder === clone.folder);
    if (idle) {
      idle.busy = true;
      return idle.workspace;
    }
    for (let number = 1; ; number++) {
      const folder = join(clone.folder, "workspaces", `${number}`);
      mkdirSync(folder, { recursive: true });
      const lock = await tryLock(`${folder}.lock`);
      if (!lock) continue;
      const workspace = new Workspace(realpathSync(folder), clone, this.machine);
      this.slots.push({ workspace, lock, busy: true });
      return workspace;
    }
  }

  release(workspace: Workspace): void {
    const index = this.slots.findIndex((slot) => slot.workspace === workspace);
    const [slot] = index === -1 ? [] : this.slots.splice(index, 1);
    if (slot) this.slots.push({ ...slot, busy: false });
  }

  close(): void {
    for (const { workspace, lock } of this.slots.splice(0)) {
      workspace.dispose();
      lock.release();
    }
  }
}
