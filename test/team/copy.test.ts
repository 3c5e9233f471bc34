import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { holdpointHere } from "../support/in-process";
import { temporaryFolder, testEnvironment } from "../support/machine";
import { finish, held, MODEL_KEY, plan, write } from "../support/model-server";
import { createDatabase, query } from "../support/postgres";
import { QUICK, writing } from "../support/scripts";
import { createRemote } from "../support/team";

/** All that a person can read of the runs. */
async function everything({ api, server, headers }) {
  const runs = await api.runs.list.query({});
  const download = async (path) => (await fetch(server.url + path, { headers })).text();
  return {
    runs,
    projects: await api.projects.list.query(),
    logs: await Promise.all(runs.map(({ id }) => api.runs.events.query({ runId: id }))),
    exports: await Promise.all(runs.map(({ id }) => download(`/api/runs/${id}.jsonl`))),
    found: (await api.history.search.query({ q: "second note" })).rows,
    metrics: await api.history.metrics.query({}),
    csv: await download("/api/history.csv"),
  };
}

async function copy(home, url) {
  return holdpointHere(
    ["db", "copy", "--json"],
    testEnvironment({ HOLDPOINT_HOME: home, HOLDPOINT_DATABASE_URL: url }),
  );
}

test("the history that version 0.1.0 stored reads the same after a copy, which is made only once", async () => {
  const [home, url] = [temporaryFolder("data"), await createDatabase()];
  copyFileSync("test/store/history-0.1.0.db", join(home, "holdpoint.db"));
  const alone = await startHoldpoint({ team: false, bare: true, env: () => ({ HOLDPOINT_HOME: home }) });
  const before = await everything(alone);
  expect((await copy(home, url)).stdout).toContain("stop it, and copy again");
  await alone.close();

  const copied = JSON.parse((await copy(home, url)).stdout);

  expect(copied).toMatchObject({ projects: 1, runs: 4, events: before.logs.flat().length });
  expect((await copy(home, url)).stdout).toContain("has projects already");
  const team = await startHoldpoint({ bare: true, env: () => ({ HOLDPOINT_DATABASE_URL: url }) });
  onTestFinished(() => team.close());
  expect(await everything(team)).toEqual(before);
  expect(before.found).toHaveLength(1);
});

test("open runs go on after a copy, with the settings and the month's spending, and land on the remote", async () => {
  const remote = createRemote(QUICK);
  const alone = await startHoldpoint({ team: false, bare: true, parts: cheapParts() });
  onTestFinished(() => alone.model.close());
  const prices = { "compatible:scripted": { input: 1000, cachedInput: 0, output: 0 } };
  await alone.api.settings.save.mutate({
    model: "compatible:scripted",
    compatibleUrl: `${alone.model.url}/v1`,
    prices,
  });
  await alone.api.settings.saveKey.mutate({ provider: "compatible", key: MODEL_KEY });
  const site = { kind: "gitea", url: "https://code.example" };
  await alone.server.services.save({ name: `forge:gitea:${site.url}`, key: "token-of-the-forge" });
  const { id: projectId } = (alone.project = await alone.api.projects.add.mutate({ path: remote.source.path }));
  const waiting = await alone.run(writing({ "first.txt": "first\n" }));
  const [cutShort, onTheWorker] = [held(), held(write("second.txt", "second\n"))];
  alone.model.play(plan("second.txt"), cutShort.reply, onTheWorker.reply, finish());
  const interrupted = await alone.create();
  await cutShort.reached;
  await alone.server.close();
  const url = await createDatabase();

  await copy(alone.home, url);

  const team = await startHoldpoint({ bare: true, env: () => ({ HOLDPOINT_DATABASE_URL: url }), parts: cheapParts() });
  onTestFinished(() => team.close());
  expect(await team.api.forge.tokens.query()).toEqual([{ site, stamp: expect.stringMatching(/^\w{6}$/) }]);
  expect(JSON.stringify(await query(url, 'SELECT * FROM "Setting"'))).not.toMatch(/token-of-the-forge|code\.example/);
  await onTheWorker.reached;
  expect(await team.api.team.spent.query({ projectId })).toBe(4);
  onTheWorker.release();
  const second = await team.settle(interrupted);
  await team.api.projects.relocate.mutate({ projectId, path: remote.url });
  for (const run of [waiting, second]) expect((await team.answer(run, "approve")).status).toBe("done");
  expect(remote.git("diff", "--name-only", "main~2", "main")).toBe("first.txt\nsecond.txt");
});
