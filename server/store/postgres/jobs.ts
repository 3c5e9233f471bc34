import { z } from "zod";
import { isOnItsWayToLand, type RunState } from "../../core/run/state";
import type { Statement } from "../database";

// Jobs for graphile-worker, as statements that commit with whatever calls for them.

/**
 * A ticket to start a run that is queued. The log says whether it still is, so a second ticket does no harm.
 * `lands` says that it holds its project's turn to land.
 */
export const RunJob = z.object({ runId: z.string(), lands: z.boolean() });
export type RunJob = z.infer<typeof RunJob>;

export const BaseCheckJob = z.object({ projectId: z.string() });

/** graphile-worker keeps a priority in 16 bits, and takes the lowest first. */
const MOST_PRIORITY = 32_767;

export function runJob(run: RunState): Statement {
  const job: RunJob = { runId: run.id, lands: isOnItsWayToLand(run) };
  // A merge that has begun goes before all else, while its commit still fits the target.
  const priority = -(run.landing
    ? MOST_PRIORITY + 1
    : Math.max(-MOST_PRIORITY, Math.min(MOST_PRIORITY, run.task.priority)));
  // The jobs of a named queue run one at a time. Equal priorities go by `run_at`, which must not be in the future.
  // The flag lets a worker leave one project's jobs to others.
  return {
    sql: `SELECT 1 FROM graphile_worker.add_job('run', ?::json, queue_name => ?, priority => ?::integer, flags => ARRAY[?],
            run_at => least(?::timestamptz, now()))`,
    args: [
      JSON.stringify(job),
      job.lands ? `land:${run.projectId}` : null,
      priority || 0,
      run.projectId,
      new Date(run.createdAt).toISOString(),
    ],
  };
}

export function baseCheckJob(projectId: string): Statement {
  return {
    sql: "SELECT 1 FROM graphile_worker.add_job('check_base', ?::json, queue_name => ?)",
    args: [JSON.stringify({ projectId }), `base:${projectId}`],
  };
}
