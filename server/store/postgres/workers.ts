import { z } from "zod";
import type { RunRow } from "../../run/row";
import type { Worker } from "../generated/postgres/client";
import { parseRow } from "../history";
import type { TeamDatabase } from "./database";

export const HEARTBEAT_MS = 3000;
/** Five missed beats. With the next sweep and a start elsewhere, a run goes on well within half a minute. */
export const SILENCE_S = 15;

export type WorkerFacts = Omit<Worker, "seenAt">;

export interface WorkerView extends Omit<Worker, "poolId" | "startedAt" | "seenAt"> {
  startedAt: number;
  silentMs: number;
  runs: RunRow[];
}

/** How a worker's connections show in `pg_stat_activity`. */
export const connectionName = (workerId: string): string => `holdpoint worker ${workerId}`;

/** A worker that was given up for lost joins again by its next beat. */
export async function beat(database: TeamDatabase, facts: WorkerFacts): Promise<void> {
  const { id, host, pid, version, poolId, slots, sandboxProblem, startedAt } = facts;
  await database.$executeRaw`
    INSERT INTO "Worker" (id, host, pid, version, "poolId", slots, "sandboxProblem", "startedAt", "seenAt")
    VALUES (${id}, ${host}, ${pid}, ${version}, ${poolId}, ${slots}, ${sandboxProblem}, ${startedAt}, timezone('utc', now()))
    ON CONFLICT (id) DO UPDATE SET "seenAt" = excluded."seenAt"`;
}

/**
 * Removes the workers that have fallen silent, and frees their jobs. Nobody could beat while the database was down, so
 * silence counts only from its start.
 */
export async function removeSilentWorkers(database: TeamDatabase): Promise<string[]> {
  const silent = await database.$queryRaw<Pick<Worker, "id" | "poolId" | "seenAt">[]>`
    SELECT id, "poolId", "seenAt" FROM "Worker"
    WHERE greatest(timezone('utc', "seenAt"), pg_postmaster_start_time()) < now() - ${SILENCE_S} * interval '1 second'`;
  const removed = [];
  for (const { id, poolId, seenAt } of silent) {
    // A frozen worker may be in the midst of a transaction, with locks that its successor needs.
    await database.$executeRaw`
      SELECT pg_terminate_backend(pid) FROM pg_stat_activity
      WHERE application_name = ${connectionName(id)} AND usename = current_user`;
    await unlockJobs(database, poolId);
    if ((await database.worker.deleteMany({ where: { id, seenAt } })).count > 0) removed.push(id);
  }
  return removed;
}

/** Without this, graphile-worker keeps a job locked for four hours. */
export async function unlockJobs(database: TeamDatabase, poolId: string): Promise<void> {
  await database.$executeRaw`SELECT graphile_worker.force_unlock_workers(ARRAY[${poolId}])`;
}

export async function lockedJobs(database: TeamDatabase, poolId: string): Promise<string[]> {
  const rows = await database.$queryRaw`SELECT id::text FROM graphile_worker.jobs WHERE locked_by = ${poolId}`;
  return z
    .array(z.object({ id: z.string() }))
    .parse(rows)
    .map(({ id }) => id);
}

/** The working runs whose worker is gone. */
export function abandonedRuns(database: TeamDatabase): Promise<{ runId: string; workerId: string }[]> {
  return database.$queryRaw`
    SELECT "runId", "workerId" FROM "Hold" WHERE NOT EXISTS (SELECT FROM "Worker" WHERE id = "workerId")`;
}

export async function listWorkers(database: TeamDatabase): Promise<WorkerView[]> {
  const workers = await database.$queryRaw<(Worker & { silentMs: number })[]>`
    SELECT *, (extract(epoch FROM timezone('utc', now()) - "seenAt") * 1000)::float8 AS "silentMs"
    FROM "Worker" ORDER BY host, "startedAt"`;
  const held = await database.$queryRaw<{ workerId: string; row: string }[]>`
    SELECT "workerId", "row" FROM "Hold" JOIN "Run" ON id = "runId" ORDER BY number`;
  return workers.map(({ id, host, pid, version, slots, sandboxProblem, startedAt, silentMs }) => ({
    ...{ id, host, pid, version, slots, sandboxProblem, silentMs, startedAt: startedAt.getTime() },
    runs: held.filter(({ workerId }) => workerId === id).map(parseRow),
  }));
}
