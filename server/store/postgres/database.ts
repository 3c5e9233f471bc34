import { PrismaPg } from "@prisma/adapter-pg";
import pg from "pg";
import type { Environment } from "../../config/environment";
import { messageOf, UserFacingError } from "../../core/base/errors";
import type { Database, TeamTransaction } from "../database";
import { PrismaClient } from "../generated/postgres/client";
import { migratePostgres } from "./migrate";
import { sealingServers } from "./sealed-servers";

export type TeamDatabase = {
  $transaction<T>(work: (transaction: TeamTransaction) => Promise<T>): Promise<T>;
} & Database &
  TeamTransaction & { pool: pg.Pool; close(): Promise<void> };

const MOST_CONNECTIONS = 8;
/** A connection that has silently died would otherwise keep its query waiting for a quarter of an hour. */
const PATIENCE_MS = { usual: 60_000, prompt: 4000 };

/** `name` is how the process shows in `pg_stat_activity`. */
export function createPool(url: string, name: string, queryTimeoutMs = PATIENCE_MS.usual): pg.Pool {
  const pool = new pg.Pool({
    connectionString: url,
    application_name: name,
    max: MOST_CONNECTIONS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    connectionTimeoutMillis: 10_000,
    query_timeout: queryTimeoutMs,
    // A process that is frozen within a transaction would otherwise hold its locks against everyone else.
    idle_in_transaction_session_timeout: 15_000,
  });
  // A broken connection fails the query that is on it, if any. With no listener, the event would end the process.
  return pool.on("error", () => undefined).on("connect", (client) => client.on("error", () => undefined));
}

/** Any number of processes may call this at once. */
export async function openTeamDatabase(url: string, name: string, env: Environment): Promise<TeamDatabase> {
  // Migrations get no time limit.
  const forMigrating = createPool(url, name, 0);
  try {
    await migratePostgres(forMigrating);
  } catch (error) {
    throw explainFailure(error);
  } finally {
    await forMigrating.end();
  }
  const pool = createPool(url, name);
  const client = new PrismaClient({
    adapter: new PrismaPg(pool),
    transactionOptions: { maxWait: 120_000, timeout: 120_000 },
  });
  return Object.assign(client.$extends(sealingServers(env)), {
    pool,
    async close() {
      await client.$disconnect();
      await pool.end();
    },
  }) as unknown as TeamDatabase;
}

/** For a query whose answer is worthless if it is late. A connection that misses the time is closed. */
export async function queryPromptly(pool: pg.Pool, text: string, values: unknown[] = []): Promise<void> {
  const query = { text, values, query_timeout: PATIENCE_MS.prompt };
  await pool.query(query);
}

/** It never repeats the address, which may hold a password. */
export function explainFailure(error: unknown): UserFacingError {
  if (error instanceof UserFacingError) return error;
  const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  const remedy = cause.includes("Invalid URL")
    ? "percent-encode any @, /, # or % in the password of HOLDPOINT_DATABASE_URL"
    : "see that it runs, and check HOLDPOINT_DATABASE_URL";
  return new UserFacingError("environment", `PostgreSQL can't be used (${cause}): ${remedy}.`);
}
