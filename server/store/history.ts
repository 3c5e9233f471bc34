import type { RunState } from "../core/run/state";
import type { HistoryFilter } from "../core/views/history-filter";
import { rowOf, type RunRow } from "../core/views/row";
import type { Tally } from "../core/views/tally";
import type { Database, Transaction } from "./database";
import { isPostgres } from "./dialect";
import { Prisma } from "./generated/client";
import { foldCase, termsOfFilter, termsOfRun } from "./search-terms";

export interface HistoryPage {
  rows: RunRow[];
  /** Pass it as `before` for the next page. Null on the last. */
  next: number | null;
}

// A row is written only by `project`, from events that were validated, and is rebuilt when its shape changes.
export const parseRow = ({ row }: { row: string }): RunRow => JSON.parse(row) as RunRow;

export async function indexForSearch(
  transaction: Transaction,
  number: number,
  run: RunState,
  { facts }: Tally,
): Promise<void> {
  const text = [run.task.goal, run.summary, run.id].join("\n");
  const { projectId, status, model, reason } = rowOf(run);
  const terms = termsOfRun(text, { project: projectId, status, model, reason }, Object.keys(facts));
  if (isPostgres(transaction)) {
    // Most changes of a run leave its text as it was, and rewriting a row would rewrite its index.
    await transaction.$executeRaw`
      INSERT INTO "RunSearch" (number, terms) VALUES (${number}, string_to_array(${terms.join(" ")}, ' '))
      ON CONFLICT (number) DO UPDATE SET terms = excluded.terms WHERE "RunSearch".terms <> excluded.terms`;
  } else {
    await transaction.$executeRaw`
      INSERT OR REPLACE INTO RunSearch (rowid, terms) VALUES (CAST(${number} AS INTEGER), ${terms.join(" ")})`;
  }
  await transaction.$executeRaw`
    INSERT INTO "RunText" (number, text) VALUES (CAST(${number} AS INTEGER), ${foldCase(text)})
    ON CONFLICT (number) DO UPDATE SET text = excluded.text WHERE "RunText".text <> excluded.text`;
}

interface Search {
  tables: Prisma.Sql;
  /** The run's number, from the table that gives the order. */
  position: Prisma.Sql;
  conditions: Prisma.Sql[];
}

function searchIn(database: Database, filter: HistoryFilter): Search {
  const { sql } = Prisma;
  const { terms, longWords } = termsOfFilter(filter);
  if (terms.length === 0) return { tables: sql`"Run"`, position: sql`"Run".number`, conditions: [] };
  if (isPostgres(database)) {
    return {
      tables: sql`"RunSearch" JOIN "RunText" USING (number) JOIN "Run" USING (number)`,
      position: sql`"Run".number`,
      conditions: [
        sql`terms @> string_to_array(${terms.join(" ")}, ' ')`,
        ...longWords.map((word) => sql`strpos(text, ${word}) > 0`),
      ],
    };
  }
  return {
    // CROSS JOIN fixes the order of the loops: the index gives its hits newest first, and the rest are tried on each.
    tables: sql`RunSearch CROSS JOIN RunText ON RunText.number = RunSearch.rowid CROSS JOIN Run ON Run.number = RunText.number`,
    position: sql`RunSearch.rowid`,
    conditions: [
      sql`RunSearch MATCH ${terms.join(" ")}`,
      ...longWords.map((word) => sql`instr(RunText.text, ${word}) > 0`),
    ],
  };
}

/** Newest first. */
export async function searchHistory(
  database: Database,
  filter: HistoryFilter,
  { before, limit }: { before?: number; limit: number },
): Promise<HistoryPage> {
  const { sql, join, empty } = Prisma;
  const { tables, position, conditions: matches } = searchIn(database, filter);
  const conditions = [
    ...matches,
    // Days become bounds on the number, which need no sorting. The index would take a null for no bound at all.
    filter.from &&
      sql`${position} >= coalesce(
        (SELECT number FROM "Run" WHERE day >= ${filter.from} ORDER BY day, number LIMIT 1),
        (SELECT max(number) + 1 FROM "Run"))`,
    filter.to &&
      sql`${position} <= coalesce(
        (SELECT number FROM "Run" WHERE day <= ${filter.to} ORDER BY day DESC, number DESC LIMIT 1), 0)`,
    before !== undefined && sql`${position} < CAST(${before} AS INTEGER)`,
  ].filter((condition) => typeof condition === "object");

  const found = await database.$queryRaw<{ number: number | bigint; row: string }[]>`
    SELECT "Run".number, "Run"."row" FROM ${tables} ${conditions.length > 0 ? sql`WHERE ${join(conditions, " AND ")}` : empty}
    ORDER BY ${position} DESC LIMIT ${limit + 1}`;
  const page = found.slice(0, limit);
  return { rows: page.map(parseRow), next: found.length > limit ? Number(page.at(-1)?.number) : null };
}

/** Every model that a run has used, by hopping through the index from each to the next. */
export async function modelsUsed(database: Database): Promise<string[]> {
  const rows = await database.$queryRaw<{ name: string }[]>`
    WITH RECURSIVE used(name) AS (
      SELECT min(model) FROM "Run"
      UNION ALL SELECT (SELECT min(model) FROM "Run" WHERE model > name) FROM used WHERE name IS NOT NULL)
    SELECT name FROM used WHERE name IS NOT NULL`;
  return rows.map(({ name }) => name);
}
