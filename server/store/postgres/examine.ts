import { PrismaPg } from "@prisma/adapter-pg";
import { requireDatabaseUrl, type Environment } from "../../config/environment";
import type { Saved } from "../../config/stored-settings";
import type { TeamTransaction } from "../database";
import { PrismaClient } from "../generated/postgres/client";
import { createPool, explainFailure } from "./database";
import { missingMigrations } from "./migrate";
import { readSaved } from "./settings";

/** Throws if this version couldn't use the database. It migrates nothing. */
export async function examineDatabase(env: Environment): Promise<{ version: string; workers: number; saved: Saved }> {
  const pool = createPool(requireDatabaseUrl(env), "holdpoint doctor");
  try {
    const connection = await pool.connect();
    const missing = await missingMigrations(connection).finally(() => connection.release());
    const [version = ""] =
      (await pool.query<{ server_version: string }>("SHOW server_version")).rows[0]?.server_version.split(" ") ?? [];
    if (missing.length > 0) return { version, workers: 0, saved: { settings: {}, keys: {} } };
    const client = new PrismaClient({ adapter: new PrismaPg(pool) }) as unknown as TeamTransaction;
    return { version, workers: await client.worker.count(), saved: await readSaved(client, env) };
  } catch (error) {
    throw explainFailure(error);
  } finally {
    await pool.end();
  }
}
