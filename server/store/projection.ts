import type { RunState } from "../core/run/state";
import { rowOf } from "../core/views/row";
import { EMPTY_TALLY, tallyOf, type Tally } from "../core/views/tally";
import { viewOf } from "../core/views/view";
import type { Statement, Transaction } from "./database";
import type { Prisma } from "./generated/client";
import { indexForSearch } from "./history";
import { moveTally } from "./rollups";
import { PROJECTION_VERSION } from "./versions";

export function dayOf(time: number): string {
  const local = new Date(time - new Date(time).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 10);
}

type Columns = Omit<Prisma.RunCreateManyInput, "id" | "number" | "day">;

export function columnsOf(run: RunState): Columns {
  const row = rowOf(run);
  return {
    projectId: run.projectId,
    status: run.status,
    priority: run.task.priority,
    model: row.model,
    reason: row.reason,
    projection: PROJECTION_VERSION,
    tally: JSON.stringify(tallyOf(run)),
    row: JSON.stringify(row),
    view: JSON.stringify(viewOf(run)),
  };
}

/** The one write that is needed if the run has only moved on, and is filed and counted as before. Otherwise null. */
export function plainProjection(run: RunState, before: RunState): Statement | null {
  if (before.summary !== run.summary || tallyOf(run) !== EMPTY_TALLY || tallyOf(before) !== EMPTY_TALLY) return null;
  const [was, row] = [rowOf(before), rowOf(run)];
  if (was.status !== row.status || was.model !== row.model || was.reason !== row.reason) return null;
  if (before.task.priority !== run.task.priority) return null;
  const args = [JSON.stringify(row), JSON.stringify(viewOf(run)), run.id];
  return { sql: `UPDATE "Run" SET "row" = ?, "view" = ? WHERE "id" = ?`, args };
}

/** Brings all that is derived from a run in line with its state. */
export async function project(transaction: Transaction, run: RunState): Promise<void> {
  const [columns, tally] = [columnsOf(run), tallyOf(run)];
  const where = { id: run.id };
  const old = await transaction.run.findUnique({ where, select: { model: true, tally: true } });
  const select = { number: true, day: true };
  // In PostgreSQL an upsert would use up a number each time.
  const { number, day } = old
    ? await transaction.run.update({ where, data: columns, select })
    : await transaction.run.create({ data: { id: run.id, day: dayOf(run.createdAt), ...columns }, select });
  await indexForSearch(transaction, number, run, tally);
  const taken = old && { model: old.model, tally: JSON.parse(old.tally) as Tally };
  await moveTally(transaction, { projectId: run.projectId, day }, taken, { model: columns.model ?? null, tally });
}
