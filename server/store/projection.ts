import type { Damage } from "../core/model/damage";
import type { RunState } from "../core/run/state";
import { rowOf } from "../core/views/row";
import { EMPTY_TALLY, tallyOf, type Tally } from "../core/views/tally";
import { viewOf } from "../core/views/view";
import { NoLog, parseDamage } from "./damage";
import type { Transaction } from "./database";
import type { Prisma } from "./generated/client";
import { saveSearchText } from "./history";
import { withShortGoal } from "./long-goals";
import { ALL, moveTally } from "./rollups";
import { unknownRun } from "./run-queries";
import { PROJECTION_VERSION } from "./versions";

export function dayOf(time: number): string {
  const local = new Date(time - new Date(time).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 10);
}

type Columns = Omit<Prisma.RunCreateManyInput, "id" | "number" | "day">;

export function columnsOf(run: RunState, damage?: Damage): Columns {
  const row = rowOf(run);
  return {
    projectId: run.projectId,
    status: run.status,
    priority: run.task.priority,
    model: row.model,
    reason: row.reason,
    projection: PROJECTION_VERSION,
    tally: JSON.stringify(tallyOf(run)),
    row: JSON.stringify({ ...row, damage }),
    view: JSON.stringify(withShortGoal({ ...viewOf(run), damage })),
  };
}

/**
 * Brings all that is derived from a run in line with its state. `before` is null for a run that is new. One that has been
 * deleted or found unreadable meanwhile is refused.
 */
export async function project(transaction: Transaction, run: RunState, before?: RunState | null): Promise<void> {
  const where = { id: run.id };
  const old = await transaction.run.findUnique({ where, select: { model: true, tally: true, damage: true } });
  if (!old && before !== null) throw await unknownRun(transaction, run.id);
  const damage = parseDamage(old?.damage);
  if (damage?.blob === null) throw new NoLog("environment", damage.message);
  const columns = columnsOf(run, damage);
  const select = { number: true, day: true };
  // In PostgreSQL an upsert would use up a number each time.
  const { number, day } = old
    ? await transaction.run.update({ where, data: columns, select })
    : await transaction.run.create({ data: { id: run.id, day: dayOf(run.createdAt), ...columns }, select });
  if (before?.change.summary !== run.change.summary) await saveSearchText(transaction, number, run);
  const taken = old && { model: old.model, tally: JSON.parse(old.tally) as Tally };
  const added = { model: columns.model ?? null, tally: tallyOf(run) };
  await moveTally(transaction, { projectId: run.projectId, day }, taken, added);
}

/** Takes a run out of the lists, the search and the metrics. */
export async function removeProjection(transaction: Transaction, id: string): Promise<void> {
  const [old] = await transaction.$queryRaw<
    { number: number | bigint; projectId: string; day: string; model: string | null; tally: string }[]
  >`DELETE FROM "Run" WHERE "id" = ${id} RETURNING "number", "projectId", "day", "model", "tally"`;
  if (!old) return;
  const { number, projectId, day, model, tally } = old;
  await transaction.runText.deleteMany({ where: { number: Number(number) } });
  const taken = { model, tally: JSON.parse(tally) as Tally };
  await moveTally(transaction, { projectId, day }, taken, { model: null, tally: EMPTY_TALLY });
  await transaction.rollup.deleteMany({
    where: { projectId: { in: [projectId, ALL] }, day, tally: JSON.stringify(EMPTY_TALLY) },
  });
}
