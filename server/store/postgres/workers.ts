import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "graphile-worker";
import type { RunRow } from "../../core/views/row";
import type { Hold, Worker } from "../generated/postgres/client";
import { parseRow } from "../history";
import { queryPromptly, type TeamDatabase } from "./database";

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

/** Records a heartbeat. A worker that was removed as lost is added again by its next one. */
export async function beat(database: TeamDatabase, facts: WorkerFacts): Promise<void> {
  const { id, host, pid, version, poolId, slots, sandboxProblem, startedAt } = facts;
  await queryPromptly(
    database.pool,
    `INSERT INTO "Worker" (id, host, pid, version, "poolId", slots, "sandboxProblem", "startedAt", "seenAt")
     VALUES ($1, $2, $3, $4, $5, $6, $7, $8, timezone('utc', now()))
     ON CONFLICT (id) DO UPDATE SET "seenAt" = excluded."seenAt"`,
    [id, host, pid, version, poolId, slots, sandboxProblem, startedAt.toISOString()],
  );
}

/**
 * Removes the workers that have fallen silent, and frees their runs and jobs. Nobody could beat while the database was down, so
 * silence counts only from its start.
 */
export async function removeSilentWorkers(
  database: TeamDatabase,
  takeBack: (held: Hold) => Promise<void>,
): Promise<string[]> {
  const silent = await database.$queryRaw<Pick<Worker, "id" | "poolId" | "seenAt">[]>`
    SELECT id, "poolId", "seenAt" FROM "Worker"
    WHERE greatest(timezone('utc', "seenAt"), pg_postmaster_start_time()) < now() - ${SILENCE_S} * interval '1 second'`;
  const removed = [];
  for (const { id, poolId, seenAt } of silent) {
    // A frozen worker may be in the midst of a transaction, with locks that its successor needs.
    await database.$executeRaw`
      SELECT pg_terminate_backend(pid) FROM pg_stat_activity
      WHERE application_name = ${connectionName(id)} AND usename = current_user`;
    // Before its turn to land is freed, so that a merge which it had begun is back in the line.
    for (const held of await database.hold.findMany({ where: { workerId: id } })) await takeBack(held);
    await unlockJobs(database, poolId);
    if ((await database.worker.deleteMany({ where: { id, seenAt } })).count > 0) removed.push(id);
  }
  return removed;
}

/** Without this, graphile-worker keeps a job locked for four hours. */
export async function unlockJobs(database: TeamDatabase, poolId: string): Promise<void> {
  await database.$executeRaw`SELECT graphile_worker.force_unlock_workers(ARRAY[${poolId}])`;
}

/** The names that `lockedBy` gives to what a job in hand keeps locked. */
export function locksOf({ id, job_queue_id: queue }: Pick<Job, "id" | "job_queue_id">): string[] {
  return [`job ${id}`, `queue ${queue}`];
}

/**
 * A queue can stay locked with no job: a worker that thaws deletes its old job, and its successor then finds none to
 * complete. No public view shows queues.
 */
export async function lockedBy(database: TeamDatabase, poolId: string): Promise<string[]> {
  const rows = await database.$queryRaw<{ name: string }[]>`
    SELECT 'job ' || id AS name FROM graphile_worker.jobs WHERE locked_by = ${poolId}
    UNION ALL SELECT 'queue ' || id FROM graphile_worker._private_job_queues WHERE locked_by = ${poolId}`;
  return rows.map(({ name }) => name);
}

/** Frees these of `lockedBy`'s locks alone. `unlockJobs` would also give away the turn of a merge that is under way. */
export async function release(database: TeamDatabase, poolId: string, locks: string[]): Promise<void> {
  await database.$executeRaw`
    WITH jobs AS (
      UPDATE graphile_worker._private_jobs SET locked_at = NULL, locked_by = NULL
      WHERE locked_by = ${poolId} AND 'job ' || id = ANY (${locks}::text[])
    )
    UPDATE graphile_worker._private_job_queues SET locked_at = NULL, locked_by = NULL
    WHERE locked_by = ${poolId} AND 'queue ' || id = ANY (${locks}::text[])`;
}

/** Gives up after a moment, since the query that releases it may have failed. */
export async function untilReleased(database: TeamDatabase, job: Job): Promise<void> {
  for (let tries = 0; tries < 20; tries++) {
    await sleep(10);
    if (!(await lockedBy(database, job.locked_by ?? "")).includes(`job ${job.id}`)) return;
  }
}

/** The working runs whose worker is gone. */
export function abandonedRuns(database: TeamDatabase): Promise<Hold[]> {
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
