import type { PullStatus } from "../core/model/forge";
import type { RunState } from "../core/run/state";
import { Ending, type HistoryFilter } from "../core/views/history-filter";
import type { RunRow } from "../core/views/row";
import type { Database, Transaction } from "./database";
import { isPostgres } from "./dialect";
import { Prisma } from "./generated/client";

const { sql, join, raw, empty } = Prisma;

/** The filters that each name one column of a run. */
const COLUMNS = [
  ["project", raw(`"projectId"`)],
  ["status", raw("status")],
  ["model", raw("model")],
  ["reason", raw("reason")],
] as const;

export interface HistoryPage {
  rows: RunRow[];
  /** Pass it as `before` for the next page. Null on the last. */
  next: number | null;
}

// A row is written only by `project`, from events that were validated, and is rebuilt when its shape changes.
export const parseRow = ({ row }: { row: string }): RunRow => JSON.parse(row) as RunRow;

/**
 * Unicode's simple case folding: one character for one, so that "ς" is "σ" but "ß" is not "ss". The databases can't do
 * it: SQLite knows only ASCII's cases, and PostgreSQL's depend on its locale. NUL goes, since PostgreSQL can't store it.
 */
export function foldCase(text: string): string {
  return text.replaceAll("\0", "").replace(/\p{Changes_When_Casefolded}/gu, (character) => {
    const folded = character.toUpperCase().toLowerCase();
    return folded.length === character.length ? folded : character;
  });
}

/** Stores the text in which a search looks for its words. */
export async function saveSearchText(transaction: Transaction, number: number, run: RunState): Promise<void> {
  const text = foldCase([run.task.goal, run.change.summary, run.id].join("\n"));
  await transaction.$executeRaw`
    INSERT INTO "RunText" (number, text) VALUES (CAST(${number} AS INTEGER), ${text})
    ON CONFLICT (number) DO UPDATE SET text = excluded.text WHERE "RunText".text <> excluded.text`;
}

/** Newest first. There is no text index: the database reads from the newest run back until it has a page. */
export async function searchHistory(
  database: Database,
  filter: HistoryFilter,
  { before, limit }: { before?: number; limit: number },
): Promise<HistoryPage> {
  // No column holds a NUL, and PostgreSQL would refuse to compare with one.
  if (COLUMNS.some(([name]) => filter[name]?.includes("\0"))) return { rows: [], next: null };
  const position = raw(isPostgres(database) ? "strpos" : "instr");
  const words = foldCase(filter.q ?? "")
    .split(/\s+/)
    .filter(Boolean);

  const conditions = words.map((word) => sql`${position}(text, ${word}) > 0`);
  const ending = Ending.safeParse(filter.status).data;
  const values = { ...filter, status: ending ? "done" : filter.status === "ended" ? undefined : filter.status };
  if (filter.status === "ended")
    conditions.push(sql`status NOT IN ('queued', 'working', 'waiting_approval', 'blocked')`);
  for (const [name, column] of COLUMNS) {
    if (values[name]) conditions.push(sql`${column} = ${values[name]}`);
  }
  if (ending) {
    // A row is JSON, so a title's own quotes are escaped and can't match.
    const says = (entry: string, is: boolean): Prisma.Sql => sql`${position}("row", ${entry}) ${raw(is ? ">" : "=")} 0`;
    conditions.push(says('"kind":"question"', ending === "answered"), says('"undone":"', ending === "undone"));
    const pullIs = (state: PullStatus): Prisma.Sql => says(`"state":"${state}"}`, true);
    if (ending === "merged") conditions.push(sql`(${says('"delivered":true', false)} OR ${pullIs("merged")})`);
    if (ending === "delivered") conditions.push(says('"delivered":true', true), says('"pullRequest":{', false));
    if (ending === "in_review" || ending === "closed") conditions.push(pullIs(ending === "closed" ? "closed" : "open"));
  }
  if (filter.agent) conditions.push(sql`${position}("row", ${`"agent":${JSON.stringify(filter.agent)}`}) > 0`);
  if (filter.fact) {
    // A run's tally is JSON that lists each of its facts as "name":1, and then its sums.
    const entry = `${JSON.stringify(filter.fact)}:1`;
    conditions.push(sql`${position}(lower(tally), lower(${entry})) BETWEEN 1 AND ${position}(tally, '"sums":')`);
  }
  if (filter.from) conditions.push(sql`day >= ${filter.from}`);
  if (filter.to) conditions.push(sql`day <= ${filter.to}`);
  if (before !== undefined) conditions.push(sql`number < CAST(${before} AS INTEGER)`);

  const tables = words.length > 0 ? sql`"RunText" JOIN "Run" USING (number)` : sql`"Run"`;
  const where = conditions.length > 0 ? sql`WHERE ${join(conditions, " AND ")}` : empty;
  const found = await database.$queryRaw<{ number: number | bigint; row: string }[]>`
    SELECT number, "row" FROM ${tables} ${where} ORDER BY number DESC LIMIT ${limit + 1}`;
  const page = found.slice(0, limit);
  return { rows: page.map(parseRow), next: found.length > limit ? Number(page.at(-1)?.number) : null };
}

/** Every model that a run has used. */
export async function modelsUsed(database: Database): Promise<string[]> {
  const groups = await database.run.groupBy({ by: ["model"], orderBy: { model: "asc" } });
  return groups.flatMap(({ model }) => model ?? []);
}
