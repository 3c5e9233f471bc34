import { expect, onTestFinished, test } from "vitest";
import { startHoldpoint } from "../support/holdpoint";
import { holdpointHere } from "../support/in-process";
import { call } from "../support/model-server";
import { createRepository } from "../support/repository";
import { NOTES, STOP } from "../support/scripts";

test("the terminal says whom a run waits behind, and another project's install holds up no tests", async () => {
  const app = await startHoldpoint({ files: NOTES, team: false });
  onTestFinished(() => app.close());
  await app.api.settings.save.mutate({ parallelRuns: 1, parallelChecks: 1 });
  const { baseChecks, store } = app.server.services;
  await baseChecks.finished(app.project);
  const other = await app.api.projects.add.mutate({ path: createRepository(NOTES).path });
  await baseChecks.finished(other);
  app.repository.commit({ "holdpoint.json": { install: "sleep 600" } });
  const hasItsTurn = new Promise((resolve) => store.log.signals.once("live", resolve));
  const installing = await app.create({ goal: "Install slowly" });
  await hasItsTurn;
  app.model.play(call("run_tests"), STOP);
  const waiting = await app.create({ projectId: other.id });

  const { stderr } = await holdpointHere(["show", waiting.id], app.env);
  expect(stderr).toContain(`Waiting for a free worker, behind “Install slowly” in ${app.project.name}`);
  await app.api.settings.save.mutate({ parallelRuns: 2 });

  expect((await app.settle(waiting)).stop.reason).toBe("question");
  expect((await app.events(waiting, "tool.finished"))[0]).toMatchObject({ name: "run_tests", error: null });
  expect((await app.api.runs.get.query({ runId: installing.id })).activity).toBe("Installing and checking the base");
});
