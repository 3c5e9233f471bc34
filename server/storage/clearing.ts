import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { z } from "zod";
import { lastLineOf } from "../core/base/errors";
import { projectFolder } from "../repository/clone";
import { examplesFolder } from "../repository/example";
import { isPostgres } from "../store/dialect";
import type { Deletion } from "../store/generated/client";
import { listProjects, placeOf } from "../store/projects";
import { commitsOfRuns } from "../store/run-queries";
import { copiesThatHold, databaseFile } from "../store/sqlite-file";
import type { Store } from "../store/store";
import { readJsonFile, writeJsonFile } from "../system/json-file";
import { emptyProjectFolder, packageCaches, projectFolders, removeShared, type CacheParts } from "./caches";
import { discard, pathsIn } from "./trash";

/** How long a working run gets to finish its step. */
const PATIENCE_MS = 10_000;
/** After a fault, each try would pause the project's runs, and most likely in vain. */
const RETRY_MS = { whileInUse: 15_000, afterFault: 60 * 60_000 };

const CLEARED_FILE = "cleared.json";
/** For each job, the deletions that it has been done for in this data folder. */
const Cleared = z.record(z.string(), z.array(z.string()));

class InUse extends Error {}

const IN_USE = "Another Holdpoint process is at work in the same folder.";

/**
 * Removes from one data folder whatever deleted runs and projects have left there. The database says what was deleted,
 * so this goes on after a crash, and each of a team's machines does it for itself.
 */
export class Clearing {
  private readonly oneAtATime = pLimit(1);
  private readonly home: string;
  private retry: NodeJS.Timeout | undefined;
  private closed = false;
  private problem: string | null = null;

  constructor(
    private readonly store: Store,
    private readonly parts: CacheParts,
  ) {
    this.home = parts.pool.machine.home;
  }

  start(): void {
    const wake = (): void => void this.clear();
    this.store.log.signals.on("deleted", wake).on("reset", wake);
    wake();
  }

  /** Does all that is due, and gives why something is left, or null. What is left is tried again by itself. */
  clear(): Promise<string | null> {
    return this.oneAtATime(async () => {
      if (this.closed) return this.problem;
      clearTimeout(this.retry);
      const faults = await this.doJobs().catch((error: unknown) => [error]);
      this.problem = faults.length > 0 ? lastLineOf(faults[0]) : null;
      const wait = faults.every((fault) => fault instanceof InUse) ? RETRY_MS.whileInUse : RETRY_MS.afterFault;
      if (this.problem) this.retry = setTimeout(() => void this.clear(), wait).unref();
      return this.problem;
    });
  }

  /** What the latest `clear` gave, once it has ended. */
  whyPending(): Promise<string | null> {
    return this.oneAtATime(() => this.problem);
  }

  /** Removes what can be made again, but for what is in use. False if something was. */
  free(): Promise<boolean> {
    return this.oneAtATime(async () => {
      const { clones, pool } = this.parts;
      await pool.reclaim(0);
      const projects = await listProjects(this.store.database);
      let isWhole = true;
      for (const folder of projectFolders(this.home)) {
        if ((await pool.isBusyElsewhere(folder)) || clones.users.isInUse(folder)) {
          isWhole = false;
          continue;
        }
        const project = projects.find(({ location }) => projectFolder(this.home, location) === folder);
        await this.clearFolder(folder, project?.id);
      }
      // A workspace that stays may need its tools.
      return isWhole && removeShared(this.parts, [...packageCaches(this.home), join(this.home, "tools")]);
    });
  }

  async close(): Promise<void> {
    await this.oneAtATime(() => (this.closed = true));
    clearTimeout(this.retry);
  }

  private async doJobs(): Promise<unknown[]> {
    const deletions = await this.store.database.deletion.findMany();
    if (deletions.length === 0) return [];
    const jobs: Record<string, (due: Deletion[]) => Promise<void>> = {
      database: (due) => this.clearDatabase(due),
      projects: (due) => this.clearProjects(due),
      strays: (due) => this.clearStrays(due),
      packages: (due) => this.clearPackages(due),
    };
    const file = join(this.home, CLEARED_FILE);
    const cleared = readCleared(file);
    const faults: unknown[] = [];
    for (const [name, job] of Object.entries(jobs)) {
      const done = new Set(cleared[name]);
      const due = deletions.filter(({ id }) => !done.has(id));
      if (due.length === 0) continue;
      try {
        await job(due);
        cleared[name] = deletions.map(({ id }) => id);
        writeJsonFile(file, cleared);
      } catch (error) {
        faults.push(error);
      }
    }
    return faults;
  }

  private async clearDatabase(due: readonly Deletion[]): Promise<void> {
    const { database } = this.store;
    if (isPostgres(database)) return;
    const ids = due.map(({ id }) => id);
    await discard(this.home, await copiesThatHold(databaseFile(this.home), ids));
    // SQLite leaves deleted rows in its free pages and its write-ahead log, until it writes the whole file anew.
    await database.$executeRaw`VACUUM`;
    const [outcome] = await database.$queryRaw<{ busy: unknown }[]>`PRAGMA wal_checkpoint(TRUNCATE)`;
    if (Number(outcome?.busy) !== 0) throw new InUse("Another program is reading the database.");
  }

  private async clearProjects(due: readonly Deletion[]): Promise<void> {
    const ids = new Set(due.map(({ id }) => id));
    for (const { id, location } of await listProjects(this.store.database)) {
      // A deleted project may have been added again before this folder was cleared.
      if (!due.some(({ projectId, place }) => projectId === id || place === placeOf(location))) continue;
      const folder = projectFolder(this.home, location);
      if (await this.parts.pool.isBusyElsewhere(folder)) throw new InUse(IN_USE);
      if (existsSync(folder)) await this.clearFolder(folder, id, (runId) => !ids.has(runId));
    }
    // npm's logs name the packages and the paths of every install.
    await discard(this.home, [join(this.home, "cache", "npm", "_logs")]);
  }

  /** Folders that are no project's: a deleted one's, or that of a project's earlier location, which nothing records. */
  private async clearStrays(due: readonly Deletion[]): Promise<void> {
    const { home, store } = this;
    const folders = projectFolders(home);
    const locations = (await listProjects(store.database)).map(({ location }) => location);
    const owned = new Set(locations.map((location) => projectFolder(home, location)));
    let isWhole = true;
    for (const folder of folders.filter((other) => !owned.has(other))) {
      if (await this.parts.pool.isBusyElsewhere(folder)) isWhole = false;
      else await this.clearFolder(folder, undefined);
    }
    await this.parts.pool.scratch.sweep();

    // An example that is newer than the deletion may be about to become a project.
    const latest = due.reduce((time, { id, projectId, at }) => (id === projectId ? Math.max(time, +at) : time), 0);
    const examples = isPostgres(store.database) ? [] : pathsIn(examplesFolder(home));
    await discard(
      home,
      examples.filter((path) => !locations.includes(path) && statSync(path).birthtimeMs < latest),
    );
    if (!isWhole) throw new InUse(IN_USE);
  }

  private async clearPackages(due: readonly Deletion[]): Promise<void> {
    const isDue = due.some(({ hasPackages }) => hasPackages) || existsSync(join(this.home, "command-home"));
    if (isDue && !(await removeShared(this.parts, packageCaches(this.home))))
      throw new InUse("The package caches can't be emptied while a run or a check is at work.");
  }

  /** With no project, the whole folder goes. */
  private clearFolder(folder: string, projectId: string | undefined, isRun?: (id: string) => boolean): Promise<void> {
    const { clones, pool } = this.parts;
    if (projectId) {
      return clones.users.alone(folder, PATIENCE_MS, async () =>
        emptyProjectFolder(this.parts, folder, await commitsOfRuns(this.store.database, projectId), isRun),
      );
    }
    return clones.users.forGood(folder, () => {
      pool.letGo(folder);
      return discard(this.home, [folder]);
    });
  }
}

function readCleared(file: string): z.infer<typeof Cleared> {
  try {
    return readJsonFile(file, Cleared) ?? {};
  } catch {
    // Doing every job again does no harm.
    return {};
  }
}
