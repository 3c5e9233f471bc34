import type { RunState } from "../run/state";
import { viewOf } from "../run/view";
import type { Transaction } from "./database";

/** Raise this when `project` or the view changes. Older rows are rebuilt from the log at the next start. */
export const PROJECTION_VERSION = 1;

export async function project(transaction: Transaction, run: RunState): Promise<void> {
  const row = {
    projectId: run.projectId,
    status: run.status,
    priority: run.task.priority,
    createdAt: new Date(run.createdAt),
    view: JSON.stringify(viewOf(run)),
    projection: PROJECTION_VERSION,
  };
  await transaction.run.upsert({
    where: { id: run.id },
    create: { id: run.id, ...row },
    update: row,
    select: { id: true },
  });
}
