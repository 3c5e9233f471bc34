import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { NOTHING_FOUND, type JobResult } from "../job-result";
import type { CreateJob, History, MigrateJob, Target } from "../protocol";
import { differencesBetween, readCatalog } from "./catalog";
import { using } from "./connection";
import { applyHistory, MigrationFailed } from "./history";
import { createCluster, startPostgres } from "./postgres";
import { makeScratch, SQLITE_FILE } from "./scratch";
import { copyContents } from "./server";
import { withShadow } from "./shadow";

export async function create({ stored }: CreateJob): Promise<JobResult> {
  if (stored.kind === "sqlite") writeFileSync(join(stored.folder, SQLITE_FILE), "");
  else await createCluster(stored);
  return NOTHING_FOUND;
}

export async function migrate(job: MigrateJob): Promise<JobResult> {
  const { from, saveTo } = job;
  const scratch = makeScratch(false);
  try {
    if (from.kind === "sqlite") {
      copyContents(from.folder, saveTo ?? scratch);
      return await bringUpToDate(`file:${join(saveTo ?? scratch, SQLITE_FILE)}`, job);
    }
    const server = await startPostgres(from, scratch);
    const url = `postgresql://${from.user}@localhost:5432/${from.name}?host=${scratch}&schema=${from.schema ?? "public"}`;
    const result = await bringUpToDate(url, job).finally(() => server.stop());
    if (saveTo) {
      mkdirSync(join(saveTo, "data"), { mode: 0o700 });
      copyContents(join(scratch, "data"), join(saveTo, "data"));
    }
    return result;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function bringUpToDate(url: string, { history, push, compare }: MigrateJob): Promise<JobResult> {
  let applied: string[] = [];
  try {
    if (history.migrations.length > 0) applied = await using(url, (database) => applyHistory(database, history));
    if (push) await pushTarget(url, push).catch((error: unknown) => Promise.reject(new MigrationFailed(null, error)));
  } catch (error) {
    if (!(error instanceof MigrationFailed)) throw error;
    return { ...NOTHING_FOUND, failure: { migration: error.migration, message: error.message } };
  }
  try {
    return { ...NOTHING_FOUND, applied, ...(compare && (await compareWith(url, compare, history, applied))) };
  } catch (error) {
    return { ...NOTHING_FOUND, applied, incomparable: error instanceof Error ? error.message : String(error) };
  }
}

async function pushTarget(url: string, target: Target): Promise<void> {
  const sql =
    "sql" in target
      ? target.sql
      : await (await import("./prisma/wasm-engine")).missingSql(url, target.prisma, target.major);
  await using(url, (database) => database.script(sql));
}

async function compareWith(
  url: string,
  target: Target,
  history: History,
  applied: string[],
): Promise<Pick<JobResult, "differences" | "missingSql">> {
  if ("prisma" in target) {
    const { differencesFrom, missingSql } = await import("./prisma/wasm-engine");
    const differences = await differencesFrom(url, target.prisma, target.major);
    const sql = differences.length > 0 ? await missingSql(url, target.prisma, target.major) : "";
    return { differences: differences.map((each) => withNewShape(each, sql)), missingSql: sql };
  }
  const ledger = history.ledger?.table ?? "__drizzle_migrations";
  const [actual, extensions] = await using(
    url,
    async (database) =>
      [
        await readCatalog(database, ledger),
        database.kind === "sqlite" ? [] : await database.query("SELECT quote_ident(extname) AS name FROM pg_extension"),
      ] as const,
  );
  const wanted = await withShadow(url, (shadow) =>
    using(shadow, async (database) => {
      // Drizzle's schema can't declare extensions, so they come from migrations that people write.
      for (const { name } of extensions)
        await database.script(`CREATE EXTENSION IF NOT EXISTS ${String(name)} CASCADE`);
      await database.script(target.sql);
      return readCatalog(database, ledger);
    }),
  );
  const newest = history.migrations.filter(({ name }) => applied.includes(name));
  return {
    differences: differencesBetween(actual, wanted, (name) => newest.some(({ sql }) => sql.includes(name))),
    missingSql: "",
  };
}

/** Of most differences in SQLite, Prisma says only "Redefined table", which would let the base's excuse any other. */
function withNewShape(difference: string, sql: string): string {
  const table = /^Redefined table `(.+)`$/.exec(difference)?.[1];
  const columns = table && sql.split(`CREATE TABLE "new_${table}" (`)[1]?.split("\n);")[0];
  return columns ? `${difference} as (${columns.trim().replace(/\s+/g, " ")})` : difference;
}
