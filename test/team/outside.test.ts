import { expect, onTestFinished, test } from "vitest";
import { says, shell, withStandIn } from "../outside/stand-in";
import { canTestContainment } from "../support/machine";
import { QUICK } from "../support/scripts";

test.runIf(canTestContainment())("an outside agent works on a worker, within the project's monthly cap", async () => {
  const app = await withStandIn({ files: QUICK, env: () => ({ HOLDPOINT_MODEL_PRICE: "1000,0" }) });
  onTestFinished(() => app.close());
  const cap = (monthlyCap) => app.api.projects.update.mutate({ projectId: app.project.id, settings: { monthlyCap } });
  await cap(1.5);

  const run = await app.run([shell("echo one > one.txt"), shell("ls"), says("Done.")]);
  expect(run).toMatchObject({ stop: { reason: "budget" }, usage: { costUsd: 2 }, files: [{ path: "one.txt" }] });

  await cap(null);
  expect(await app.answer(await app.resume(run), "approve")).toMatchObject({ status: "done", agent: "mine" });
});
