import { createHash, randomUUID } from "node:crypto";
import type { History, Migration } from "../protocol";
import { quoted, type Connection } from "./connection";

export class MigrationFailed extends Error {
  constructor(
    readonly migration: string | null,
    cause: unknown,
  ) {
    const { message, detail, hint } = cause as { message: string; detail?: string; hint?: string };
    super([message, detail, hint].filter(Boolean).join("\n"), { cause });
  }
}

export const checksumOf = (sql: string): string => createHash("sha256").update(sql).digest("hex");

/** Applies those migrations that the database lacks, and records them as the project's tool would. Gives their names. */
export async function applyHistory(database: Connection, history: History): Promise<string[]> {
  const ledger = await (history.tool === "prisma" ? prismaLedger(database) : drizzleLedger(database, history));
  const pending = history.migrations.filter(ledger.lacks);
  for (const migration of pending) {
    try {
      if (history.tool === "prisma")
        await applyAsPrisma(database, migration.sql.replace(/^\uFEFF/, ""), history.splits);
      else await applyAsDrizzle(database, migration.sql);
    } catch (error) {
      await database.script("ROLLBACK").catch(() => undefined);
      throw new MigrationFailed(migration.name, error);
    }
    await ledger.record(migration);
  }
  return pending.map(({ name }) => name);
}

const STATEMENT = /(?:--.*|\/\*[^]*?\*\/|'[^']*'|"[^"]*"|(\$\w*\$)[^]*?\1|[^;])+/g;
/** PostgreSQL's codes for a statement that no transaction may hold, and for an enum's value that is not committed yet. */
const NEEDS_COMMITS = ["25001", "55P04"];

async function applyAsPrisma(database: Connection, sql: string, splits = false): Promise<void> {
  try {
    await database.script(sql);
  } catch (error) {
    if (!splits || !NEEDS_COMMITS.includes((error as { code?: string }).code ?? "")) throw error;
    await database.script("ROLLBACK");
    for (const [statement] of sql.matchAll(STATEMENT)) await database.script(statement);
  }
}

async function applyAsDrizzle(database: Connection, sql: string): Promise<void> {
  const statements = sql.replace(/^\uFEFF/, "").split("--> statement-breakpoint");
  if (database.kind === "sqlite") return database.script(statements.join("\n;"));
  for (const statement of ["BEGIN", ...statements, "COMMIT"]) await database.script(statement);
}

interface Ledger {
  lacks: (migration: Migration) => boolean;
  record: (migration: Migration) => Promise<unknown>;
}

export async function prismaLedger(database: Connection): Promise<Ledger & { checksums: Map<string, string> }> {
  const time = database.kind === "sqlite" ? "DATETIME" : "TIMESTAMPTZ";
  await database.script(`CREATE TABLE IF NOT EXISTS _prisma_migrations (
    id VARCHAR(36) PRIMARY KEY NOT NULL, checksum VARCHAR(64) NOT NULL, finished_at ${time},
    migration_name VARCHAR(255) NOT NULL, logs TEXT, rolled_back_at ${time},
    started_at ${time} NOT NULL DEFAULT CURRENT_TIMESTAMP, applied_steps_count INTEGER NOT NULL DEFAULT 0)`);
  const rows = await database.query(
    "SELECT migration_name, checksum FROM _prisma_migrations WHERE finished_at IS NOT NULL AND rolled_back_at IS NULL ORDER BY migration_name",
  );
  const checksums = new Map(rows.map((row) => [String(row.migration_name), String(row.checksum)]));
  return {
    checksums,
    lacks: ({ name }) => !checksums.has(name),
    record: ({ name, sql }) =>
      database.query(
        "INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count) VALUES ($1, $2, $3, CURRENT_TIMESTAMP, 1)",
        [randomUUID(), checksumOf(sql), name],
      ),
  };
}

async function drizzleLedger(database: Connection, { ledger }: History): Promise<Ledger> {
  const isSqlite = database.kind === "sqlite";
  const schema = quoted(ledger?.schema ?? "drizzle");
  const table = `${isSqlite ? "" : `${schema}.`}${quoted(ledger?.table ?? "__drizzle_migrations")}`;
  if (!isSqlite) await database.script(`CREATE SCHEMA IF NOT EXISTS ${schema}`);
  await database.script(
    `CREATE TABLE IF NOT EXISTS ${table} (id SERIAL PRIMARY KEY, hash text NOT NULL, created_at ${isSqlite ? "numeric" : "bigint"})`,
  );
  const times = (await database.query(`SELECT created_at FROM ${table}`)).map((row) => Number(row.created_at));
  return {
    lacks: ({ when = 0 }) => times.every((time) => time < when),
    record: ({ sql, when = 0 }) =>
      database.query(`INSERT INTO ${table} (hash, created_at) VALUES ($1, $2)`, [checksumOf(sql), when]),
  };
}
