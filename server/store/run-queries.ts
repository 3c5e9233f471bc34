import type { Identity } from "../core/model/commit";
import type { Status } from "../core/run/events";
import type { RunRow } from "../core/views/row";
import type { RunView } from "../core/views/view";
import { NoLog } from "./damage";
import { inBatches, type Database, type Transaction } from "./database";
import { readEventRows } from "./event-rows";
import { Prisma } from "./generated/client";
import { parseRow } from "./history";
import { withWholeGoal, type StoredView } from "./long-goals";

/** Such as "was deleted on 2026-03-01". Null if no run or project with this id was. */
export async function describeDeletion(database: Transaction, id: string): Promise<string | null> {
  const found = await database.deletion.findUnique({ where: { id } });
  if (!found) return null;
  const by = found.person ? ` by ${(JSON.parse(found.person) as Identity).name}` : "";
  const along = found.runs === 0 && found.projectId !== id ? " with its project" : "";
  return `was deleted${along}${by} on ${found.at.toLocaleDateString("sv-SE")}`;
}

export async function unknownRun(database: Transaction, id: string): Promise<NoLog> {
  const deleted = await describeDeletion(database, id);
  const message = deleted ? `Run ${id} ${deleted}.` : `There is no run ${id}: look for its id in the list of runs.`;
  return new NoLog("not_found", message);
}

// A view is written only by `project`, from events that were validated, and is rebuilt when its shape changes.
const parseView = (database: Transaction, { view }: { view: string }): Promise<RunView> =>
  withWholeGoal(database, JSON.parse(view) as StoredView);

export async function getView(database: Transaction, id: string): Promise<RunView> {
  const row = await database.run.findUnique({ where: { id }, select: { view: true } });
  if (!row) throw await unknownRun(database, id);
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

/** A project's latest reviews, newest first. Only a run that has no model can be one. */
export async function recentReviews(database: Database, projectId: string, most: number): Promise<RunView[]> {
  const rows = await database.run.findMany({
    where: { projectId, model: null, row: { contains: '"kind":"review"' } },
    orderBy: { number: "desc" },
    take: most,
    select: { view: true },
  });
  return Promise.all(rows.map((row) => parseView(database, row)));
}

const OPEN: Status[] = ["waiting_approval", "blocked", "working", "queued"];

/** The runs that have not ended: by priority, then age. */
export async function openRows(database: Database): Promise<RunRow[]> {
  const rows = await database.run.findMany({
    where: { status: { in: OPEN } },
    orderBy: [{ priority: "desc" }, { number: "asc" }],
    select: { row: true },
  });
  return rows.map(parseRow);
}

export async function openIds(database: Database, projectId: string): Promise<string[]> {
  const rows = await database.run.findMany({ where: { projectId, status: { in: OPEN } }, select: { id: true } });
  return rows.map(({ id }) => id);
}

/** Every commit that a project's runs are or were based on, review or have landed. It needs no log to be readable. */
export async function commitsOfRuns(database: Database, projectId: string): Promise<Set<string>> {
  const commits = new Set<string>();
  const runs = await database.run.findMany({ where: { projectId }, select: { id: true } });
  for (const ids of inBatches(runs.map(({ id }) => id))) {
    const views = await database.run.findMany({ where: { id: { in: ids } }, select: { view: true } });
    const gates = await readEventRows(
      database,
      Prisma.sql`"runId" IN (${Prisma.join(ids)}) AND "type" = 'gate.started'`,
    );
    for (const json of [...views.map(({ view }) => view), ...gates.map(({ data }) => data)])
      for (const commit of json.match(/(?<=")[0-9a-f]{40}([0-9a-f]{24})?(?=")/g) ?? []) commits.add(commit);
  }
  return commits;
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

/** The runs whose pull request is open, or that wait for a forge. It reads every row, so it is for a start. */
export async function idsOnForges(database: Database): Promise<string[]> {
  const marks = ['"state":"open"}', '"awaitsForge":true'];
  const where = { damage: null, OR: marks.map((contains) => ({ row: { contains } })) };
  const rows = await database.run.findMany({ where, orderBy: { number: "asc" }, select: { id: true } });
  return rows.map(({ id }) => id);
}

/** A project's runs that were made from an issue, oldest first. */
export async function rowsFromIssues(database: Database, projectId: string): Promise<RunRow[]> {
  const where = { projectId, row: { contains: '"issue":"' } };
  return (await database.run.findMany({ where, orderBy: { number: "asc" }, select: { row: true } })).map(parseRow);
}

/** The runs that wait at a checkpoint, oldest first. */
export async function idsUnderReview(database: Database): Promise<string[]> {
  const where = { status: "waiting_approval", damage: null };
  const rows = await database.run.findMany({ where, orderBy: { number: "asc" }, select: { id: true } });
  return rows.map(({ id }) => id);
}
