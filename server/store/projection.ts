import type { RunState } from "../core/run/state";
import { rowOf } from "../core/views/row";
import { tallyOf, type Tally } from "../core/views/tally";
import { viewOf } from "../core/views/view";
import type { Transaction } from "./database";
import type { Prisma } from "./generated/client";
import { saveSearchText } from "./history";
import { withShortGoal } from "./long-goals";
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
    view: JSON.stringify(withShortGoal(viewOf(run))),
  };
}

/** Brings all that is derived from a run in line with its state. */
export async function project(transaction: Transaction, run: RunState, before?: RunState | null): Promise<void> {
  const columns = columnsOf(run);
  const where = { id: run.id };
  const old = await transaction.run.findUnique({ where, select: { model: true, tally: true } });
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
