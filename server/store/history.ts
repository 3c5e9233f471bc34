import type { HistoryFilter } from "../run/history-filter";
import type { RunRow } from "../run/row";
import type { RunState } from "../run/state";
import type { Tally } from "../run/tally";
import type { Database, Transaction } from "./database";
import { Prisma } from "./generated/client";

/** The index is of trigrams, which finds any part of a word in any script, but nothing shorter than this. */
const SHORTEST_INDEXED = 3;

export interface HistoryPage {
  rows: RunRow[];
  /** Pass it as `before` for the next page. Null on the last. */
  next: number | null;
}

// A row is written only by `project`, from events that were validated, and is rebuilt when its shape changes.
export const parseRow = ({ row }: { row: string }): RunRow => JSON.parse(row) as RunRow;

const delimited = (facts: readonly string[]): string => `|${facts.join("|")}|`;
const phrase = (column: string, text: string): string =>
  `${column}:"${text.replaceAll('"', '""').replaceAll("\0", "")}"`;

export async function indexForSearch(
  transaction: Transaction,
  number: number,
  run: RunState,
  { facts }: Tally,
): Promise<void> {
  const text = [run.task.goal, run.summary, run.id].join("\n");
  await transaction.$executeRaw`
    INSERT OR REPLACE INTO RunSearch (rowid, text, facts) VALUES (CAST(${number} AS INTEGER), ${text}, ${delimited(Object.keys(facts))})`;
}

/** Newest first. */
export async function searchHistory(
  database: Database,
  filter: HistoryFilter,
  { before, limit }: { before?: number; limit: number },
): Promise<HistoryPage> {
  const { sql, join, empty } = Prisma;
  const words = filter.q?.split(/\s+/).filter(Boolean) ?? [];
  const isIndexed = (word: string): boolean => [...word].length >= SHORTEST_INDEXED;
  const phrases = [
    ...words.filter(isIndexed).map((word) => phrase("text", word)),
    ...(filter.fact ? [phrase("facts", delimited([filter.fact]))] : []),
  ];
  const searches = words.length > 0 || phrases.length > 0;
  // CROSS JOIN fixes the order of the loops: the text index gives its hits newest first, and the rest are tried on each.
  const tables = searches ? sql`RunSearch CROSS JOIN Run ON Run.number = RunSearch.rowid` : sql`Run`;
  const position = searches ? sql`RunSearch.rowid` : sql`Run.number`;

  const conditions = [
    phrases.length > 0 && sql`RunSearch MATCH ${phrases.join(" AND ")}`,
    ...words.filter((word) => !isIndexed(word)).map((word) => sql`instr(lower(RunSearch.text), lower(${word})) > 0`),
    filter.project && sql`projectId = ${filter.project}`,
    filter.status && sql`status = ${filter.status}`,
    filter.model && sql`model = ${filter.model}`,
    filter.reason && sql`reason = ${filter.reason}`,
    // Days become bounds on the number, which every index can use without sorting.
    filter.from &&
      sql`${position} >= (SELECT number FROM Run WHERE day >= ${filter.from} ORDER BY day, number LIMIT 1)`,
    filter.to &&
      sql`${position} <= (SELECT number FROM Run WHERE day <= ${filter.to} ORDER BY day DESC, number DESC LIMIT 1)`,
    before !== undefined && sql`${position} < CAST(${before} AS INTEGER)`,
  ].filter((condition) => typeof condition === "object");

  const found = await database.$queryRaw<{ number: number | bigint; row: string }[]>`
    SELECT Run.number, Run.row FROM ${tables} ${conditions.length > 0 ? sql`WHERE ${join(conditions, " AND ")}` : empty}
    ORDER BY ${position} DESC LIMIT ${limit + 1}`;
  const page = found.slice(0, limit);
  return { rows: page.map(parseRow), next: found.length > limit ? Number(page.at(-1)?.number) : null };
}

/** Every model that a run has used, by hopping through the index from each to the next. */
export async function modelsUsed(database: Database): Promise<string[]> {
  const rows = await database.$queryRaw<{ name: string }[]>`
    WITH RECURSIVE used(name) AS (
      SELECT min(model) FROM Run
      UNION ALL SELECT (SELECT min(model) FROM Run WHERE model > name) FROM used WHERE name IS NOT NULL)
    SELECT name FROM used WHERE name IS NOT NULL`;
  return rows.map(({ name }) => name);
}
