import { randomUUID } from "node:crypto";
import { Logger, runMigrations } from "graphile-worker";
import type pg from "pg";
import { UserFacingError } from "../../core/base/errors";
import { POSTGRES_MIGRATIONS, PROJECTION_VERSION, readMigrations, type Migration } from "../versions";

// Prisma's own table, so that its tools agree about what has been applied.
const HISTORY_TABLE = `CREATE TABLE IF NOT EXISTS "_prisma_migrations" (
  "id" VARCHAR(36) PRIMARY KEY NOT NULL, "checksum" VARCHAR(64) NOT NULL, "finished_at" TIMESTAMPTZ,
  "migration_name" VARCHAR(255) NOT NULL, "logs" TEXT, "rolled_back_at" TIMESTAMPTZ,
  "started_at" TIMESTAMPTZ NOT NULL DEFAULT now(), "applied_steps_count" INTEGER NOT NULL DEFAULT 0)`;

/** Applies all missing migrations or none, and then graphile-worker's. Processes that start together take turns. */
export async function migratePostgres(pool: pg.Pool): Promise<void> {
  const client = await pool.connect();
  try {
    await client.query("SELECT pg_advisory_lock(hashtext('holdpoint migration'))");
    await client.query("BEGIN");
    const missing = await missingMigrations(client);
    await client.query(HISTORY_TABLE);
    for (const { name, sql, checksum } of missing) {
      await client.query(sql);
      await client.query(
        `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
         VALUES ($1, $2, $3, now(), 1)`,
        [randomUUID(), checksum, name],
      );
    }
    await client.query("COMMIT");
    await runMigrations({ pgPool: pool, logger: new Logger(() => () => undefined) });
  } finally {
    // Closing the connection frees the lock, and rolls back what has failed.
    client.release(true);
  }
}

/** Throws if this version couldn't use the database. It changes nothing. */
export async function missingMigrations(client: pg.ClientBase): Promise<Migration[]> {
  const column = async (sql: string): Promise<unknown[]> =>
    (await client.query<{ value: unknown }>(sql)).rows.map(({ value }) => value);
  const refuse = (message: string): never => {
    throw new UserFacingError("environment", `The database of HOLDPOINT_DATABASE_URL ${message}.`);
  };
  const [encoding] = await column("SELECT current_setting('server_encoding') AS value");
  if (encoding !== "UTF8") refuse(`is in ${String(encoding)}: create one with "ENCODING UTF8 TEMPLATE template0"`);

  const known = readMigrations(POSTGRES_MIGRATIONS);
  const tables = await column("SELECT tablename AS value FROM pg_tables WHERE schemaname = current_schema()");
  if (tables.length === 0) return known;
  if (!["_prisma_migrations", "Rollup"].every((name) => tables.includes(name)))
    refuse("holds another program's tables: give Holdpoint a database of its own");

  const applied = await column("SELECT migration_name AS value FROM _prisma_migrations");
  const newer = await column(`SELECT 1 AS value FROM "Run" WHERE "projection" > ${PROJECTION_VERSION} LIMIT 1`);
  if (newer.length > 0 || applied.some((name) => !known.some((migration) => migration.name === name)))
    refuse("was written by a newer Holdpoint: upgrade to open it");
  return known.filter(({ name }) => !applied.includes(name));
}
