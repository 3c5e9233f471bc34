import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { examplesFolder } from "../repository/example";
import type { Database } from "../store/database";

/** The example's repositories lie in the data folder, so a copy of that folder must use its own and not the original's. */
export async function followExamples(database: Database, home: string): Promise<void> {
  const where = { settings: { contains: '"example":true' } };
  const examples = await database.project.findMany({ where, select: { id: true, location: true } });
  for (const { id, location } of examples) {
    const here = join(examplesFolder(home), basename(location));
    const isCopied = basename(dirname(location)) === basename(examplesFolder(home)) && existsSync(here);
    if (isCopied && (await database.project.count({ where: { location: here } })) === 0)
      await database.project.update({ where: { id }, data: { location: here } });
  }
}
