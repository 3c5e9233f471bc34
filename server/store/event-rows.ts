import { isUtf8 } from "node:buffer";
import { Actor, EVENT_VERSION, RunEvent, type LoggedEvent } from "../core/run/events";
import type { Transaction } from "./database";
import { isPostgres } from "./dialect";
import { Prisma, type Event as EventRow } from "./generated/client";

const { sql, empty } = Prisma;

/** An event as it is stored, which may be damaged in any way. */
export interface StoredEvent {
  runId: string;
  seq: number;
  /** Its actor, type, version, cause and time. */
  head: string[];
  /** JSON. Bytes that are not UTF-8 have been replaced, and then `isText` is false. */
  data: string;
  isText: boolean;
}

/**
 * Every read of events goes through here. SQLite keeps any bytes in any column, and its driver ends the whole process
 * over text that is not UTF-8, so there a row is fetched in hex.
 */
export async function readEventRows(database: Transaction, where: Prisma.Sql, limit?: number): Promise<StoredEvent[]> {
  const isHex = !isPostgres(database);
  const time = isHex ? sql`"at"` : sql`CAST(extract(epoch FROM "at") * 1000 AS BIGINT)`;
  const line = sql`"actor" || ' ' || "type" || ' ' || "version" || ' ' || coalesce(CAST("cause" AS TEXT), '') || ' ' || ${time} || ' ' || "data"`;
  const rows = await database.$queryRaw<{ runId: string; seq: number | bigint; line: string }[]>`
    SELECT "runId", CAST("seq" AS INTEGER) AS "seq", ${isHex ? sql`hex(${line})` : line} AS "line"
    FROM "Event" WHERE ${where} ORDER BY "runId", "Event"."seq"
    ${limit === undefined ? empty : sql`LIMIT ${Math.max(0, limit)}`}`;
  return rows.map(({ runId, seq, line: fetched }) => {
    const bytes = isHex ? Buffer.from(fetched, "hex") : null;
    const text = bytes?.toString() ?? fetched;
    const head = text.split(" ", 5);
    const data = text.slice(head.join(" ").length + 1);
    return { runId, seq: Number(seq), head, data, isText: !bytes || isUtf8(bytes) };
  });
}

/** Null if it is damaged, or of a later version. */
export function parseEvent({ runId, seq, head, data, isText }: StoredEvent): LoggedEvent | null {
  const [actor, type, version, cause = "", time = ""] = head;
  const at = /^\d+$/.test(time) ? Number(time) : Date.parse(time);
  if (!isText || !(Number(version) <= EVENT_VERSION) || !/^\d*$/.test(cause) || Number.isNaN(at)) return null;
  try {
    const event = RunEvent.parse({ ...JSON.parse(data), type });
    return { runId, seq, at, actor: Actor.parse(actor), cause: cause ? Number(cause) : null, event };
  } catch {
    return null;
  }
}

export function rowOfEvent(
  { event: { type, ...data }, at, ...place }: LoggedEvent,
  commandKey: string | undefined,
): EventRow {
  const stored = { type, version: EVENT_VERSION, data: JSON.stringify(data) };
  return { ...place, ...stored, at: new Date(at), commandKey: commandKey ?? null };
}
