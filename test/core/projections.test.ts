import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { fold } from "../../server/core/run/evolve";
import { metricsOf } from "../../server/core/views/metrics";
import { sumTallies, tallyOf } from "../../server/core/views/tally";
import { columnsOf } from "../../server/store/projection";
import { ensureProject } from "../../server/store/projects";
import { readMetrics } from "../../server/store/rollups";
import { rounds } from "../support/sample";
import { SEED } from "../support/seed";
import { openStore } from "../support/store";
import { moves, played, task } from "./scenarios";

test("what the database holds of each run, and of all together, is the fold of their logs", async () => {
  const { database, newLog, close } = await openStore();
  onTestFinished(close);
  const log = newLog();
  const { id: projectId } = await ensureProject(database, "/nowhere", "main");
  const runs = [];

  for (const [given, script] of fc.sample(fc.tuple(task, moves), {
    seed: SEED,
    numRuns: rounds(10, 40),
    unbiased: true,
  })) {
    const [creation, ...writes] = played(given, script).writes;
    const { id } = await log.create({ ...creation.events[0], projectId });
    const logged = [];
    for (const { actor, events } of writes) {
      await log.append(id, () => events, { actor });
      logged.push(...(await log.read(id, { after: logged.length })));
      expect(await database.run.findUnique({ where: { id } })).toMatchObject(columnsOf(fold(logged)));
    }
    runs.push(fold(await log.read(id)));
  }

  expect((await readMetrics(database, {})).total).toEqual(metricsOf(sumTallies(runs.map(tallyOf))));
  expect(runs.map(({ status }) => status)).toEqual(expect.arrayContaining(["done", "blocked"]));
});
