import { inBatches, type Database } from "./database";
import type { Store } from "./store";

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Has each run whose row or view can't be read be projected again, and says whether there was one. It reads them all. */
async function outdateGarbled(database: Database): Promise<boolean> {
  const all = await database.run.findMany({ select: { id: true } });
  const garbled: string[] = [];
  for (const batch of inBatches(all.map(({ id }) => id))) {
    const runs = await database.run.findMany({
      where: { id: { in: batch } },
      select: { id: true, row: true, view: true },
    });
    garbled.push(...runs.filter(({ row, view }) => !isJson(row) || !isJson(view)).map(({ id }) => id));
  }
  for (const id of garbled) await database.run.updateMany({ where: { id }, data: { projection: 0 } });
  return garbled.length > 0;
}

/** If a read has failed for a damaged row or view, this makes those again from the log, and says to read again. */
export async function mendAfter({ database, log }: Store, fault: unknown): Promise<boolean> {
  if (!(fault instanceof SyntaxError) || !(await outdateGarbled(database))) return false;
  await log.refreshProjections();
  return true;
}

/** Reads rows or views, and mends any that turn out to be damaged. */
export async function readMended<T>(store: Store, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (fault) {
    if (await mendAfter(store, fault)) return read();
    throw fault;
  }
}
