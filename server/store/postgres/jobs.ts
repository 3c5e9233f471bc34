import { z } from "zod";
import { isOnItsWayToLand, type RunState } from "../../core/run/state";
import { Prisma } from "../generated/client";

// Jobs for graphile-worker, as statements that commit with whatever calls for them.

/**
 * Asks a worker to start a queued run. The log says whether it is still queued, so a duplicate job does no harm.
 * `lands` says that it holds its project's turn to land.
 */
export const RunJob = z.object({ runId: z.string(), lands: z.boolean() });
export type RunJob = z.infer<typeof RunJob>;

export const BaseCheckJob = z.object({ projectId: z.string() });

/** graphile-worker keeps a priority in 16 bits, and takes the lowest first. */
const MOST_PRIORITY = 32_767;

export function runJob(run: RunState): Prisma.Sql {
  const job: RunJob = { runId: run.id, lands: isOnItsWayToLand(run) };
  // A merge that has begun goes before all else, while its commit still fits the target.
  const priority = -(run.landing
    ? MOST_PRIORITY + 1
    : Math.max(-MOST_PRIORITY, Math.min(MOST_PRIORITY, run.task.priority)));
  // The jobs of a named queue run one at a time. Equal priorities go by `run_at`, which must not be in the future.
  // The flag lets a worker leave one project's jobs to others.
  return Prisma.sql`
    SELECT 1 FROM graphile_worker.add_job(
      'run', ${JSON.stringify(job)}::json,
      queue_name => ${job.lands ? `land:${run.projectId}` : null},
      priority => ${priority || 0}::integer,
      flags => ARRAY[${run.projectId}],
      run_at => least(${new Date(run.createdAt).toISOString()}::timestamptz, now()))`;
}

export function baseCheckJob(projectId: string): Prisma.Sql {
  return Prisma.sql`
    SELECT 1 FROM graphile_worker.add_job(
      'check_base', ${JSON.stringify({ projectId })}::json, queue_name => ${`base:${projectId}`})`;
}
