// What is done to the SQLite file without Prisma, which is slow to load and needs the tables to be there.
import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { createClient, type Client } from "@libsql/client/sqlite3";
import { messageOf, UserFacingError } from "../core/base/errors";
import { distinctName } from "../core/model/project-name";
import type { RunView } from "../core/views/view";
import { PROJECTION_VERSION, readMigrations, SQLITE_MIGRATIONS, type Migration } from "./versions";

// Prisma's own table, so that its tools agree about what has been applied.
const HISTORY_TABLE = `CREATE TABLE IF NOT EXISTS "_prisma_migrations" (
  "id" TEXT PRIMARY KEY NOT NULL, "checksum" TEXT NOT NULL, "finished_at" DATETIME, "migration_name" TEXT NOT NULL,
  "logs" TEXT, "rolled_back_at" DATETIME, "started_at" DATETIME NOT NULL DEFAULT current_timestamp,
  "applied_steps_count" INTEGER UNSIGNED NOT NULL DEFAULT 0)`;

export function databaseFile(home: string): string {
  return join(home, "holdpoint.db");
}

/** Applies each missing migration in a transaction of its own, which Prisma's engine would not. */
export function migrate(file: string): Promise<void> {
  return withClient(file, async (client) => {
    const { applied, missing } = await readHistory(client, file);
    await client.execute("PRAGMA journal_mode = WAL");
    // Inside a transaction this has no effect, and rebuilding a table would then delete its children's rows.
    await client.execute("PRAGMA foreign_keys = OFF");
    await client.execute(HISTORY_TABLE);
    if (applied > 0 && missing[0]) await keepCopy(client, `${file}.before-${missing[0].name}`);
    for (const { name, sql, checksum } of missing) {
      const transaction = await client.transaction("write");
      try {
        await transaction.executeMultiple(sql);
        await transaction.execute({
          sql: `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
                VALUES (?, ?, ?, current_timestamp, 1)`,
          args: [randomUUID(), checksum, name],
        });
        await transaction.commit();
      } finally {
        transaction.close();
      }
    }
  });
}

/** Throws if this version couldn't use the database. It changes nothing, so another process may own it meanwhile. */
export function checkDatabase(file: string): Promise<void> {
  return withClient(file, async (client) => {
    await readHistory(client, file);
    const fault = (await client.execute("PRAGMA quick_check(1)")).rows[0]?.[0];
    if (fault !== "ok") throw damaged(file, typeof fault === "string" ? fault.replace(/\s+/g, " ") : "");
  });
}

export interface Listing {
  /** Newest first. */
  views: RunView[];
  projects: { id: string; name: string }[];
}

/** Every run and project. Null if the database must be created or upgraded first, or a goal read from the log. It changes nothing. */
export async function readListing(file: string): Promise<Listing | null> {
  if (!existsSync(file)) return null;
  return withClient(file, async (client) => {
    if ((await readHistory(client, file)).missing.length > 0) return null;
    const { rows } = await client.execute(`SELECT "view", "projection" FROM "Run" ORDER BY "number" DESC`);
    if (rows.some(({ projection }) => projection !== PROJECTION_VERSION)) return null;
    const views = rows.map(({ view }) => JSON.parse(view as string) as RunView);
    if (views.some((view) => "goalIsInLog" in view)) return null;
    const stored = await client.execute(`SELECT "id", "name", "location" FROM "Project"`);
    const all = stored.rows as unknown as { id: string; name: string; location: string }[];
    return { views, projects: all.map((project) => ({ id: project.id, name: distinctName(project, all) })) };
  });
}

/** Writes the database as it is at one moment to a new file, and counts what that holds. Its owner can go on writing. */
export async function snapshotDatabase(file: string, to: string): Promise<{ projects: number; runs: number }> {
  await withClient(file, (client) => client.execute({ sql: "VACUUM INTO ?", args: [to] }));
  return withClient(to, async (client) => {
    const { rows } = await client.execute(`SELECT (SELECT count(*) FROM "Project"), (SELECT count(*) FROM "Run")`);
    return { projects: Number(rows[0]?.[0]), runs: Number(rows[0]?.[1]) };
  });
}

/** What `migrate` has kept, with any files that SQLite has put beside them. */
export function upgradeCopies(file: string): string[] {
  const names = readdirSync(dirname(file)).filter((name) => name.startsWith(`${basename(file)}.before-`));
  return names.map((name) => join(dirname(file), name));
}

/** Those of them that have any of these runs or projects, or that can't be asked. */
export async function copiesThatHold(file: string, ids: readonly string[]): Promise<string[]> {
  const sql = `SELECT 1 FROM (SELECT "id" FROM "Run" UNION ALL SELECT "id" FROM "Project")
               WHERE "id" IN (SELECT value FROM json_each(?))`;
  const holds = async (client: Client): Promise<boolean> =>
    (await client.execute({ sql, args: [JSON.stringify(ids)] })).rows.length > 0;
  const found: string[] = [];
  for (const copy of upgradeCopies(file).filter((path) => !/-(wal|shm|journal)$/.test(path))) {
    if (await withClient(copy, holds).catch(() => true)) found.push(copy);
  }
  return upgradeCopies(file).filter((path) => found.some((copy) => path.startsWith(copy)));
}

function damaged(file: string, cause: string): UserFacingError {
  return new UserFacingError("environment", `${file} is damaged (${cause}): restore a back-up, or move it away.`);
}

async function withClient<T>(file: string, work: (client: Client) => Promise<T>): Promise<T> {
  let client: Client | undefined;
  try {
    // One connection, because a pragma holds only for the connection that set it.
    client = createClient({ url: pathToFileURL(file).href, concurrency: 1 });
    return await work(client);
  } catch (error) {
    throw /SQLITE_(NOTADB|CORRUPT)/.test(messageOf(error)) ? damaged(file, messageOf(error)) : error;
  } finally {
    client?.close();
  }
}

async function readHistory(client: Client, file: string): Promise<{ applied: number; missing: Migration[] }> {
  const { rows: tables } = await client.execute("SELECT 1 FROM sqlite_schema WHERE name = '_prisma_migrations'");
  const rows = tables.length > 0 ? (await client.execute("SELECT migration_name FROM _prisma_migrations")).rows : [];
  const applied = rows.map((row) => row[0]);
  const known = readMigrations(SQLITE_MIGRATIONS);
  const newer = { sql: `SELECT 1 FROM "Run" WHERE "projection" > ? LIMIT 1`, args: [PROJECTION_VERSION] };
  const isUnknown = applied.some((name) => !known.some((migration) => migration.name === name));
  if (isUnknown || (applied.length > 0 && (await client.execute(newer)).rows.length > 0))
    throw new UserFacingError("environment", `${file} was written by a newer Holdpoint: upgrade to open it.`);
  return { applied: applied.length, missing: known.filter(({ name }) => !applied.includes(name)) };
}

/** Keeps a copy for going back to the earlier version, which refuses a migrated database. It is renamed once it is whole. */
async function keepCopy(client: Client, path: string): Promise<void> {
  const partial = `${path}.partial`;
  rmSync(partial, { force: true });
  try {
    await client.execute({ sql: "VACUUM INTO ?", args: [partial] });
  } catch (error) {
    rmSync(partial, { force: true });
    throw new UserFacingError(
      "environment",
      `The database can't be copied to ${path} before its upgrade (${messageOf(error)}): make room, and start again.`,
    );
  }
  renameSync(partial, path);
}
