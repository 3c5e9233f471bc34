import { UserFacingError } from "../core/base/errors";
import type { Status } from "../core/run/events";
import type { RunRow } from "../core/views/row";
import type { RunView } from "../core/views/view";
import type { Database } from "./database";
import { parseRow } from "./history";
import { withWholeGoal, type StoredView } from "./long-goals";

export function unknownRun(id: string): UserFacingError {
  return new UserFacingError("not_found", `There is no run ${id}: look for its id in the list of runs.`);
}

// A view is written only by `project`, from events that were validated, and is rebuilt when its shape changes.
const parseView = (database: Database, { view }: { view: string }): Promise<RunView> =>
  withWholeGoal(database, JSON.parse(view) as StoredView);

export async function getView(database: Database, id: string): Promise<RunView> {
  const row = await database.run.findUnique({ where: { id }, select: { view: true } });
  if (!row) throw unknownRun(id);
  return parseView(database, row);
}

/** Newest first. `after` is the id of the previous page's last run. */
export async function listViews(
  database: Database,
  page: { statuses?: Status[]; after?: string; limit: number },
): Promise<RunView[]> {
  const rows = await database.run.findMany({
    where: page.statuses && { status: { in: page.statuses } },
    orderBy: { number: "desc" },
    ...(page.after ? { cursor: { id: page.after }, skip: 1 } : {}),
    take: page.limit,
    select: { view: true },
  });
  return Promise.all(rows.map((row) => parseView(database, row)));
}

/** The runs that have not ended: by priority, then age. */
export async function openRows(database: Database): Promise<RunRow[]> {
  const rows = await database.run.findMany({
    where: { status: { in: ["waiting_approval", "blocked", "working", "queued"] } },
    orderBy: [{ priority: "desc" }, { number: "asc" }],
    select: { row: true },
  });
  return rows.map(parseRow);
}

/** The runs that want a worker: by priority, then age. */
export async function runnableIds(database: Database): Promise<string[]> {
  const rows = await database.run.findMany({
    where: { status: { in: ["queued", "working"] } },
    orderBy: [{ priority: "desc" }, { number: "asc" }],
    select: { id: true },
  });
  return rows.map(({ id }) => id);
}
