import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, renameSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { tryLock, type ProcessLock } from "../system/process-lock";
import { removeFolder } from "./remove-folder";

export const IDLE_LIMIT_MS = 24 * 60 * 60_000;

export function noteUse(folder: string): void {
  if (existsSync(folder)) utimesSync(folder, new Date(), new Date());
}

export function isIdle(folder: string, idleMs: number): boolean {
  return Date.now() - Math.floor(statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0) >= idleMs;
}

function foldersIn(parent: string): string[] {
  const entries = existsSync(parent) ? readdirSync(parent, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(parent, name));
}

/** Idle workspaces that no process holds, and the temporary folders that a crash left. */
export async function removeIdleFolders(home: string, idleMs: number): Promise<void> {
  for (const project of foldersIn(join(home, "projects"))) {
    for (const folder of foldersIn(project))
      if (folder.startsWith(join(project, "tmp-")) && isIdle(folder, IDLE_LIMIT_MS)) await removeFolder(folder);

    for (const folder of foldersIn(join(project, "workspaces"))) {
      const lock = isIdle(folder, idleMs) && (await tryLock(`${folder}.lock`));
      if (lock) await removeFolder(setAside(folder, lock));
    }
  }
}

/** Moves a workspace away before it is deleted, since half of one would pass for an installed one. Gives its new path. */
export function setAside(folder: string, lock: ProcessLock): string {
  const doomed = join(folder, "..", "..", `tmp-${randomUUID()}`);
  try {
    if (existsSync(folder)) renameSync(folder, doomed);
  } finally {
    lock.release();
  }
  return doomed;
}
