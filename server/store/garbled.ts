import { inBatches, type Database } from "./database";

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Has each run whose row or view can't be read be projected again, and says whether there was one. It reads them all. */
export async function outdateGarbled(database: Database): Promise<boolean> {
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
