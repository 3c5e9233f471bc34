import { randomUUID } from "node:crypto";
import {
  mkdirSync,
  realpathSync,
  existsSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import type { Clone } from "../repository/clone";
import { tryLock, type ProcessLock } from "../system/process-lock";
import type { Waiter } from "../system/turns";
import { shareMachine, type Machine, type SharedMachine } from "./machine";
import { removeFolder } from "./remove-folder";
import { ScratchFolders } from "./scratch";
import { buildsFolder } from "./scripts/shared-builds";
import { Workspace } from "./workspace";

const IDLE_LIMIT_MS = 24 * 60 * 60_000;
const BUILDS_KEPT_MS = 30 * IDLE_LIMIT_MS;

interface Slot {
  folder: string;
  /** Of its folder's name, which sets the spare ones apart. */
  prefix: string;
  workspace: Workspace;
  lock: ProcessLock;
  busy: boolean;
}

/** Lends workspaces. They stay installed between runs, and belong to one process at a time. */
export class WorkspacePool {
  readonly machine: SharedMachine;
  readonly scratch: ScratchFolders;
  private readonly slots: Slot[] = [];

  constructor(machine: Machine) {
    this.machine = shareMachine(machine);
    this.scratch = new ScratchFolders(machine.home);
  }

  acquire(clone: Clone, waiter: Waiter = {}): Promise<Workspace> {
    return this.lend(clone, "", waiter);
  }

  /** One that no run is ever lent, so that no run waits for it, or finds anything that was left in it. */
  acquireSpare(clone: Clone): Promise<Workspace> {
    return this.lend(clone, "spare-", {});
  }

  async withSpare<T>(clone: Clone, work: (workspace: Workspace) => Promise<T>): Promise<T> {
    const workspace = await this.acquireSpare(clone);
    return work(workspace).finally(() => {
      // Its warm compiler would crowd out those that runs are waiting for.
      workspace.dispose();
      this.release(workspace);
    });
  }

  private async lend(clone: Clone, prefix: string, waiter: Waiter): Promise<Workspace> {
    // The one used last comes first: it is the likeliest to hold the right packages and a warm compiler.
    const idle = this.slots.findLast(
      (slot) => !slot.busy && slot.prefix === prefix && slot.workspace.clone.folder === clone.folder,
    );
    if (idle) {
      idle.busy = true;
      idle.workspace.waiter = waiter;
      markBusy(idle.folder, true);
      idle.workspace.chooseAnew();
      return idle.workspace;
    }
    for (let number = 1; ; number++) {
      const folder = join(clone.folder, "workspaces", `${prefix}${number}`);
      // The lock can't tell that this pool has the folder, since its file may have been deleted along with that.
      if (this.slots.some((slot) => slot.folder === folder)) continue;
      mkdirSync(dirname(folder), { recursive: true });
      const lock = await tryLock(`${folder}.lock`);
      if (!lock) continue;
      mkdirSync(folder, { recursive: true });
      noteUse(folder);
      markBusy(folder, true);
      const workspace = new Workspace(realpathSync(folder), clone, this.machine);
      workspace.waiter = waiter;
      this.slots.push({ folder, prefix, workspace, lock, busy: true });
      return workspace;
    }
  }

  release(workspace: Workspace): void {
    const index = this.slots.findIndex((slot) => slot.workspace === workspace);
    const [slot] = index === -1 ? [] : this.slots.splice(index, 1);
    if (!slot) return;
    noteUse(slot.folder);
    markBusy(slot.folder, false);
    this.slots.push({ ...slot, busy: false });
  }

  /** Deletes the workspaces that nothing has used for this long, whichever process left them, and ended runs' `/tmp`. */
  async reclaim(idleMs = IDLE_LIMIT_MS): Promise<void> {
    const own = this.slots.filter(({ busy, folder }) => !busy && isIdle(folder, idleMs));
    // Use the locks that the pool already holds, since on a full disk no new one could be taken.
    const doomed = own.map((slot) => {
      this.slots.splice(this.slots.indexOf(slot), 1);
      slot.workspace.dispose();
      return setAside(slot.folder, slot.lock);
    });
    for (const folder of doomed) await removeFolder(folder);
    await removeIdleFolders(this.machine.home, idleMs);
    await this.scratch.sweep();
  }

  /** Whether another process is at work in one of a project's workspaces. */
  async isBusyElsewhere(project: string): Promise<boolean> {
    for (const folder of foldersIn(join(project, "workspaces"))) {
      if (!existsSync(busyMark(folder)) || this.slots.some((slot) => slot.folder === folder)) continue;
      // The mark of a process that has died counts for nothing.
      const lock = await tryLock(`${folder}.lock`);
      if (!lock) return true;
      lock.release();
    }
    return false;
  }

  /** Gives up a project's idle workspaces, which are about to be deleted. */
  letGo(project: string): void {
    for (const slot of this.slots.filter(({ busy, workspace }) => !busy && workspace.clone.folder === project)) {
      this.slots.splice(this.slots.indexOf(slot), 1);
      slot.workspace.dispose();
      slot.lock.release();
    }
  }

  close(): void {
    for (const { folder, workspace, lock, busy } of this.slots.splice(0)) {
      if (busy) noteUse(folder);
      workspace.dispose();
      lock.release();
    }
  }
}

function noteUse(folder: string): void {
  if (existsSync(folder)) utimesSync(folder, new Date(), new Date());
}

/** A process keeps a workspace's lock while it is idle too. This file tells other processes that it isn't. */
const busyMark = (folder: string): string => `${folder}.lock-busy`;

function markBusy(folder: string, isBusy: boolean): void {
  if (!isBusy) rmSync(busyMark(folder), { force: true });
  else if (existsSync(dirname(folder))) writeFileSync(busyMark(folder), "");
}

function isIdle(folder: string, idleMs: number): boolean {
  return Date.now() - Math.floor(statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0) >= idleMs;
}

function foldersIn(parent: string): string[] {
  const entries = existsSync(parent) ? readdirSync(parent, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(parent, name));
}

/** Idle workspaces that no process holds, old builds, and the temporary folders that a crash left. */
async function removeIdleFolders(home: string, idleMs: number): Promise<void> {
  for (const project of foldersIn(join(home, "projects"))) {
    for (const folder of foldersIn(project))
      if (folder.startsWith(join(project, "tmp-")) && isIdle(folder, IDLE_LIMIT_MS)) await removeFolder(folder);

    for (const folder of foldersIn(buildsFolder(project)))
      if (isIdle(folder, BUILDS_KEPT_MS)) await removeFolder(setAside(folder));

    for (const folder of foldersIn(join(project, "workspaces"))) {
      const lock = isIdle(folder, idleMs) && (await tryLock(`${folder}.lock`));
      if (lock) await removeFolder(setAside(folder, lock));
    }
  }
}

/** Moves a folder away before it is deleted, since half of one would pass for a whole one. Gives its new path. */
function setAside(folder: string, lock?: ProcessLock): string {
  const doomed = join(folder, "..", "..", `tmp-${randomUUID()}`);
  try {
    if (existsSync(folder)) renameSync(folder, doomed);
  } finally {
    lock?.release();
  }
  return doomed;
}
