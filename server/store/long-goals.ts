import { z } from "zod";
import type { RunView } from "../core/views/view";
import type { Transaction } from "./database";
import { readEventRows } from "./event-rows";
import { Prisma } from "./generated/client";

// A view is written again with every event, and a goal never changes. So a long one is read from the log instead.

const LONGEST_STORED = 2000;

export type StoredView = RunView & { goalIsInLog?: true };

const withGoal = (view: RunView, goal: string): RunView => ({ ...view, goal, task: { ...view.task, goal } });

export function withShortGoal(view: RunView): StoredView {
  if (view.goal.length <= LONGEST_STORED) return view;
  return { ...withGoal(view, view.goal.slice(0, LONGEST_STORED)), goalIsInLog: true };
}

const Created = z.object({ task: z.object({ goal: z.string() }) });

export async function withWholeGoal(database: Transaction, { goalIsInLog, ...view }: StoredView): Promise<RunView> {
  if (!goalIsInLog) return view;
  const [created] = await readEventRows(database, Prisma.sql`"runId" = ${view.id} AND "seq" = 1`);
  try {
    return withGoal(view, Created.parse(JSON.parse(created?.data ?? "")).task.goal);
  } catch {
    // One damaged event must not keep a list from being shown.
    return view;
  }
}
