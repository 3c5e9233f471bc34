import { mkdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Clone } from "../repository/clone";
import { tryLock, type ProcessLock } from "../system/process-lock";
import { shareMachine, type Machine, type SharedMachine } from "./machine";
import { IDLE_LIMIT_MS, isIdle, noteUse, removeIdleFolders, setAside } from "./reclaim";
import { removeFolder } from "./remove-folder";
import { Workspace } from "./workspace";

interface Slot {
  folder: string;
  workspace: Workspace;
  lock: ProcessLock;
  busy: boolean;
}

/** Lends workspaces. They stay installed between runs, and belong to one process at a time. */
export class WorkspacePool {
  readonly machine: SharedMachine;
  private readonly slots: Slot[] = [];

  constructor(machine: Machine) {
    this.machine = shareMachine(machine);
  }

  async acquire(clone: Clone): Promise<Workspace> {
    // The one used last comes first: it is the likeliest to hold the right packages and a warm compiler.
    const idle = this.slots.findLast((slot) => !slot.busy && slot.workspace.clone.folder === clone.folder);
    if (idle) {
      idle.busy = true;
      return idle.workspace;
    }
    for (let number = 1; ; number++) {
      const folder = join(clone.folder, "workspaces", `${number}`);
      // Its lock may have been deleted along with it.
      if (this.slots.some((slot) => slot.folder === folder)) continue;
      mkdirSync(dirname(folder), { recursive: true });
      const lock = await tryLock(`${folder}.lock`);
      if (!lock) continue;
      mkdirSync(folder, { recursive: true });
      noteUse(folder);
      const workspace = new Workspace(realpathSync(folder), clone, this.machine);
      this.slots.push({ folder, workspace, lock, busy: true });
      return workspace;
    }
  }

  release(workspace: Workspace): void {
    const index = this.slots.findIndex((slot) => slot.workspace === workspace);
    const [slot] = index === -1 ? [] : this.slots.splice(index, 1);
    if (!slot) return;
    noteUse(slot.folder);
    this.slots.push({ ...slot, busy: false });
  }

  /** Deletes the workspaces that nothing has used for this long, whichever process left them. */
  async reclaim(idleMs = IDLE_LIMIT_MS): Promise<void> {
    const own = this.slots.filter(({ busy, folder }) => !busy && isIdle(folder, idleMs));
    // By the locks that it holds already, since on a full disk no other could be taken.
    const doomed = own.map((slot) => {
      this.slots.splice(this.slots.indexOf(slot), 1);
      slot.workspace.dispose();
      return setAside(slot.folder, slot.lock);
    });
    for (const folder of doomed) await removeFolder(folder);
    await removeIdleFolders(this.machine.home, idleMs);
  }

  close(): void {
    for (const { folder, workspace, lock, busy } of this.slots.splice(0)) {
      if (busy) noteUse(folder);
      workspace.dispose();
      lock.release();
    }
  }
}
