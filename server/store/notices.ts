import { hasEnded, type RunState } from "../core/run/state";
import { rowOf, type RunRow } from "../core/views/row";
import { needsPerson } from "../core/views/status";
import type { Database, Transaction } from "./database";
import { parseRow } from "./history";

export interface Notice {
  id: number;
  row: RunRow;
  attempts: number;
  dueAt: number;
}

/** A run makes news when it comes to need a person or ends, and when its pull request ends. */
export function isNews(before: RunState | null, after: RunState): boolean {
  if (before?.pull && after.status === "done") {
    // Coming back from a call for a person says nothing new, unless the pull request has ended too.
    if (before.status === "done" || before.stop?.reason === "pull_request")
      return before.status === "done" ? before.pull.state !== after.pull?.state : after.pull?.state !== "open";
  }
  return before?.status !== after.status && (needsPerson(after.status) || hasEnded(after.status));
}

export async function addNotice(transaction: Transaction, run: RunState): Promise<void> {
  await transaction.notice.create({ data: { row: JSON.stringify(rowOf(run)), dueAt: new Date(run.updatedAt) } });
}

export async function oldestNotice(database: Database): Promise<Notice | null> {
  const found = await database.notice.findFirst({ orderBy: { id: "asc" } });
  return found && { id: found.id, row: parseRow(found), attempts: found.attempts, dueAt: found.dueAt.getTime() };
}

export async function postponeNotice(database: Database, id: number, dueAt: number): Promise<void> {
  const data = { attempts: { increment: 1 }, dueAt: new Date(dueAt) };
  await database.$transaction((transaction) => transaction.notice.updateMany({ where: { id }, data }));
}

/** Makes the notices that have failed due now, with all their attempts ahead of them. */
export async function hurryNotices(database: Database): Promise<void> {
  const change = { where: { attempts: { gt: 0 } }, data: { attempts: 0, dueAt: new Date() } };
  await database.$transaction((transaction) => transaction.notice.updateMany(change));
}

export async function removeNotice(database: Database, id: number): Promise<void> {
  await database.$transaction((transaction) => transaction.notice.deleteMany({ where: { id } }));
}

/** Puts a notice off while one process sends it. False means that another was first. */
export async function claimNotice(database: Database, { id, dueAt }: Notice, until: number): Promise<boolean> {
  const where = { id, dueAt: new Date(dueAt) };
  return (await database.notice.updateMany({ where, data: { dueAt: new Date(until) } })).count > 0;
}
