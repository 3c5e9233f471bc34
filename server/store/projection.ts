import { rowOf } from "../run/row";
import type { RunState } from "../run/state";
import { EMPTY_TALLY, tallyOf, type Tally } from "../run/tally";
import { viewOf } from "../run/view";
import type { Transaction } from "./database";
import type { Prisma } from "./generated/client";
import { indexForSearch } from "./history";
import { moveTally } from "./rollups";

/** Raise this when anything written here changes. Older rows are rebuilt from the log at the next start. */
export const PROJECTION_VERSION = 2;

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

/** Brings all that is derived from a run in line with its state. `before` lets it skip what hasn't changed. */
export async function project(transaction: Transaction, run: RunState, before: RunState | null): Promise<void> {
  const [columns, tally] = [columnsOf(run), tallyOf(run)];
  const where = { id: run.id };
  const was = before && rowOf(before);
  const filedAlike = was?.status === columns.status && was.model === columns.model && was.reason === columns.reason;
  if (filedAlike && before?.summary === run.summary && tally === EMPTY_TALLY && tallyOf(before) === EMPTY_TALLY) {
    await transaction.run.updateMany({ where, data: columns });
    return;
  }

  const old = await transaction.run.findUnique({ where, select: { model: true, tally: true } });
  const { number, day } = await transaction.run.upsert({
    where,
    create: { id: run.id, day: dayOf(run.createdAt), ...columns },
    update: columns,
    select: { number: true, day: true },
  });
  await indexForSearch(transaction, number, run, tally);
  const taken = old && { model: old.model, tally: JSON.parse(old.tally) as Tally };
  await moveTally(transaction, { projectId: run.projectId, day }, taken, { model: columns.model ?? null, tally });
}
