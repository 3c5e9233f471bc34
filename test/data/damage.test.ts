import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { blobId } from "../../server/store/blobs";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { holdpointHere } from "../support/in-process";
import { ON_POSTGRES } from "../support/machine";
import { finish, held, plan } from "../support/model-server";
import { NOTES, STOP, TWO, writing } from "../support/scripts";
import { linesOf, SPARED, sqlIn } from "./traces";

let app;
beforeAll(async () => (app = await startHoldpoint({ files: NOTES, parts: cheapParts() })));
beforeEach(() => app.reset());
afterAll(() => app.close());

const rowOf = async ({ id }) => (await app.api.history.search.query({ q: id })).rows[0];
const event = ({ id }, seq) => `WHERE "runId" = '${id}' AND seq = ${seq}`;

async function restartAfter(...statements) {
  await app.server.close();
  for (const sql of statements) await sqlIn(app, sql);
  await app.open();
}

test("after an upgrade, each run with an unreadable event says so and can be deleted, and the others go on", async () => {
  const sound = await app.run(TWO);
  const ended = await app.run([STOP], { goal: "A long goal. ".repeat(400) });
  await app.api.runs.cancel.mutate({ runId: ended.id });
  const gapped = await app.run([STOP]);
  const pause = held(finish());
  app.model.play(plan("notes.txt"), pause.reply);
  const working = await app.create();
  await pause.reached;

  await restartAfter(
    // One flipped bit is enough to make text that is not UTF-8, which SQLite keeps.
    `UPDATE "Event" SET data = ${ON_POSTGRES ? `'{"task":'` : `replace(data, 'goal.', CAST(x'ff' AS TEXT))`} ${event(ended, 1)}`,
    `DELETE FROM "Event" ${event(gapped, 2)}`,
    `UPDATE "Event" SET type = 'nothing.known' ${event(working, 3)}`,
    `UPDATE "Run" SET projection = 1, "row" = replace("row", '"pricedUsd"', '"earlier"')`,
  );

  for (const [run, seq, status] of [
    [ended, 1, "cancelled"],
    [gapped, 2, "blocked"],
    [working, 3, "blocked"],
  ]) {
    const says = { status, damage: { message: expect.stringContaining(`Event ${seq} of run ${run.id} is damaged`) } };
    expect([await rowOf(run), await app.api.runs.get.query({ runId: run.id })]).toMatchObject([says, says]);
  }
  expect(await (await fetch(`${app.server.url}/api/history.csv`, app)).text()).toContain(gapped.id);
  await expect(app.api.runs.resume.mutate({ runId: gapped.id })).rejects.toThrow("is damaged");
  expect((await app.answer(sound, "approve")).status).toBe("done");
  if (!ON_POSTGRES) {
    expect((await holdpointHere(["list"], app.env)).stdout).toMatch(new RegExp(`${ended.id} .*\\[damaged\\] A long`));
    expect((await holdpointHere(["show", working.id], app.env)).stdout).toContain(`holdpoint delete ${working.id}`);
  }
  for (const { id } of [ended, gapped, working]) await app.api.data.deleteRun.mutate({ runId: id });
  expect((await app.api.runs.list.query({})).map(({ id }) => id)).toEqual([sound.id]);
});

test.skipIf(SPARED)(
  "a worker that comes upon damage sets the run aside, and it goes on once the event has been put back",
  async () => {
    const pause = held(finish());
    app.model.play(pause.reply, STOP);
    const run = await app.create();
    await pause.reached;

    await restartAfter(`UPDATE "Event" SET data = 'x' || data ${event(run, 2)}`);
    await expect
      .poll(() => rowOf(run), { timeout: 120_000 })
      .toMatchObject({ status: "blocked", damage: { blob: null } });
    await restartAfter(`UPDATE "Event" SET data = substr(data, 2) ${event(run, 2)}`);

    const view = await app.settle(run);
    expect([view.stop.reason, view.damage]).toEqual(["question", undefined]);
  },
);

test.skipIf(SPARED)(
  "a damaged file never lands, its run says so, and storing the same bytes again mends it",
  async () => {
    const large = linesOf(40_000).join("");
    const script = writing({ "notes.txt": large });
    const run = await app.run(script);
    await sqlIn(app, `UPDATE "Piece" SET bytes = (SELECT bytes FROM "Piece" ORDER BY id LIMIT 1)`);

    const blocked = await app.answer(run, "approve");

    const damage = { blob: blobId(Buffer.from(large)), message: expect.stringContaining(`file of run ${run.id}`) };
    expect([blocked, await rowOf(run)]).toMatchObject([{ stop: { message: damage.message } }, { damage }]);
    expect(app.repository.read("notes.txt")).toBe("one\n");

    await app.run(script);
    await app.restart();
    expect((await rowOf(run)).damage).toBeUndefined();
    expect((await app.resume(blocked)).status).toBe("done");
    expect(app.repository.read("notes.txt")).toBe(large);
  },
);

test("a row or a view that is damaged is made again from the log", async () => {
  const run = await app.run([STOP]);
  const row = await rowOf(run);
  const garble = (column) => sqlIn(app, `UPDATE "Run" SET "${column}" = '{"id' WHERE id = '${run.id}'`);

  await garble("row");
  expect(await rowOf(run)).toEqual(row);
  await garble("view");
  expect(await app.api.runs.get.query({ runId: run.id })).toEqual(run);
  await garble("row");
  expect(await (await fetch(`${app.server.url}/api/history.csv`, { headers: app.headers })).text()).toContain(run.id);
  await garble("view");
  await app.api.data.deleteRun.mutate({ runId: run.id });
});

test.skipIf(ON_POSTGRES)("`list` with no server mends a view, also of a run whose log is damaged too", async () => {
  const runs = [await app.run([STOP]), await app.run([STOP])];
  for (const { id } of runs) await sqlIn(app, `UPDATE "Run" SET "row" = '{', "view" = '{' WHERE id = '${id}'`);
  await sqlIn(app, `UPDATE "Event" SET data = '{' ${event(runs[1], 2)}`);
  await app.server.close();

  const { stdout } = await holdpointHere(["list", "--json"], app.env).finally(() => app.open());

  expect(JSON.parse(stdout).slice(0, 2)).toMatchObject([
    { id: runs[1].id, status: "blocked", damage: { blob: null } },
    { id: runs[0].id, goal: runs[0].goal },
  ]);
});
