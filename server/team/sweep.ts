import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "../config/logger";
import type { EventOf } from "../core/run/events";
import type { Hold } from "../store/generated/postgres/client";
import type { RunLog } from "../store/log";
import { queryPromptly } from "../store/postgres/database";
import { isOutage } from "../store/postgres/faults";
import type { Team } from "../store/postgres/team";
import { abandonedRuns, HEARTBEAT_MS, removeSilentWorkers, SILENCE_S } from "../store/postgres/workers";

/** Does the work at each heartbeat, whatever became of the last, until the result is called. */
export function everyBeat(work: () => Promise<void>, logger: Logger): () => Promise<void> {
  const stop = new AbortController();
  const beating = (async () => {
    while (await sleep(HEARTBEAT_MS, true, stop).catch(() => false)) {
      await work().catch((err: unknown) =>
        isOutage(err) ? logger.warn("The database is away") : logger.error({ err }, "A sweep or a heartbeat failed"),
      );
    }
  })();
  return () => (stop.abort(), beating);
}

/** From this event on, nothing that the worker records for the run is taken. */
export async function takeBack(
  log: RunLog,
  { runId, workerId }: Hold,
  reason: EventOf<"run.requeued">["reason"],
  isStillDue: () => boolean = () => true,
): Promise<void> {
  await log.append(
    runId,
    ({ status, worker }) =>
      status === "working" && (worker?.workerId ?? "") === workerId && isStillDue()
        ? [{ type: "run.requeued", reason }]
        : [],
    { actor: "harness" },
  );
}

/** Puts lost workers' runs back in the queue. Every process of a team does this, so none has to be the one that lives. */
export function startSweeping({ database, log }: Team, logger: Logger): () => Promise<void> {
  /** Workers get time to be heard again after an outage, which is no fault of theirs. */
  let patientUntil = 0;
  const requeue = (held: Hold): Promise<void> =>
    takeBack(log, held, "worker_lost").catch((err: unknown) =>
      logger.error({ err, ...held }, "A run can't be requeued"),
    );
  return everyBeat(async () => {
    if (Date.now() < patientUntil) {
      await queryPromptly(database.pool, "SELECT 1").catch(noteOutage);
      return;
    }
    for (const workerId of await removeSilentWorkers(database, requeue).catch(noteOutage))
      logger.warn({ workerId }, "A worker fell silent");
    for (const held of await abandonedRuns(database)) await requeue(held);
  }, logger);

  function noteOutage(error: unknown): never {
    patientUntil = Date.now() + SILENCE_S * 1000;
    throw error;
  }
}
