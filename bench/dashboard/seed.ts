import { fold } from "../../server/core/run/evolve";
import { rowOf } from "../../server/core/views/row";
import { EMPTY_TALLY, sumTallies, tallyOf, type Tally } from "../../server/core/views/tally";
import { newId, type Database } from "../../server/store/database";
import { saveSearchText } from "../../server/store/history";
import { columnsOf, dayOf } from "../../server/store/projection";
import { ensureProject } from "../../server/store/projects";
import { moveTally } from "../../server/store/rollups";
import { pick, seeded, syntheticLog } from "./synthetic-runs";

const PROJECTS = ["storefront", "billing", "admin", "design-system", "importer"];
const YEAR_MS = 365 * 86_400_000;
const BATCH = 1000;

/**
 * Fills a history evenly over the past year. The rows come from the product's own projections, written in bulk.
 * The events are left out, since no list or metric reads them.
 */
export async function seedHistory(database: Database, amount: number): Promise<string[]> {
  const random = seeded(1);
  const projectIds: string[] = [];
  for (const name of PROJECTS) projectIds.push((await ensureProject(database, `/code/${name}`, "main")).id);
  const start = Date.now() - YEAR_MS;

  for (let first = 0; first < amount; first += BATCH) {
    const runs = Array.from({ length: Math.min(BATCH, amount - first) }, (_, index) => {
      const number = first + index + 1;
      const run = fold(
        syntheticLog(random, newId(), pick(random, projectIds, 1.5), start + (YEAR_MS * number) / amount),
      );
      return { run, number, day: dayOf(run.createdAt) };
    });
    await database.$transaction(async (transaction) => {
      await transaction.run.createMany({
        data: runs.map(({ run, ...place }) => ({ id: run.id, ...place, ...columnsOf(run) })),
      });
      const cells = new Map<string, { projectId: string; day: string; model: string | null; tally: Tally }>();
      for (const { run, number, day } of runs) {
        await saveSearchText(transaction, number, run);
        const { projectId, model } = rowOf(run);
        const key = [projectId, day, model].join();
        cells.set(key, {
          projectId,
          day,
          model,
          tally: sumTallies([cells.get(key)?.tally ?? EMPTY_TALLY, tallyOf(run)]),
        });
      }
      for (const cell of cells.values()) await moveTally(transaction, cell, null, cell);
    });
  }
  return projectIds;
}
