import { randomUUID } from "node:crypto";
import { existsSync, renameSync } from "node:fs";
import { basename, join } from "node:path";
import type { Clones } from "../repository/clones";
import { copyClone } from "../repository/packing";
import type { WorkspacePool } from "../workspace/pool";
import { discard, pathsIn } from "./trash";

/** What it takes to remove caches from under a process that goes on working. */
export interface CacheParts {
  clones: Clones;
  pool: WorkspacePool;
}

export const projectFolders = (home: string): string[] => pathsIn(join(home, "projects"));

/** The package managers' caches, and the home folder of commands that have no sandbox. */
export function packageCaches(home: string): string[] {
  const caches = pathsIn(join(home, "cache")).filter((path) => basename(path) !== "self-test");
  return [...caches, join(home, "command-home")];
}

/** The locks stay, since other processes may hold them. */
function workspacesIn(folder: string): string[] {
  return pathsIn(join(folder, "workspaces")).filter((path) => !path.includes(".lock", folder.length));
}

/**
 * Leaves of a project's folder only the commits that are `needed`, the latest check of its base, and the marks of the
 * merges that `isRun` knows. Nobody may be at work in it.
 */
export async function emptyProjectFolder(
  { pool }: CacheParts,
  folder: string,
  needed: ReadonlySet<string>,
  isRun: (runId: string) => boolean = () => true,
): Promise<void> {
  const gitDir = join(folder, "clone.git");
  if (existsSync(gitDir)) {
    const [fresh, old] = [join(folder, `tmp-${randomUUID()}`), join(folder, `tmp-${randomUUID()}`)];
    await copyClone(gitDir, fresh, (commit) => needed.has(commit)).catch(async (error: unknown) => {
      await discard(pool.machine.home, [fresh]);
      throw error;
    });
    renameSync(gitDir, old);
    renameSync(fresh, gitDir);
  }
  const stays = (name: string): boolean =>
    ["clone.git", "workspaces", "base-check.json"].includes(name) ||
    (name.startsWith("merging-") && isRun(name.slice("merging-".length)));
  pool.letGo(folder);
  await discard(pool.machine.home, [
    ...pathsIn(folder).filter((path) => !stays(basename(path))),
    ...workspacesIn(folder),
  ]);
}

/** Removes what all projects share, and gives true, unless anything is at work. A workspace has its own copy of each package. */
export async function removeShared({ clones, pool }: CacheParts, paths: readonly string[]): Promise<boolean> {
  const { home } = pool.machine;
  for (const folder of projectFolders(home)) if (await pool.isBusyElsewhere(folder)) return false;
  if (clones.users.isInUse()) return false;
  await discard(home, paths);
  return true;
}
