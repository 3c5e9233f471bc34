import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { takeBack } from "../../server/team/sweep";
import { cheapParts } from "../support/cheap-parts";
import { holdpoint } from "../support/cli";
import { startHoldpoint } from "../support/holdpoint";
import { testEnvironment } from "../support/machine";
import { call, finish, held, plan, write } from "../support/model-server";
import { query } from "../support/postgres";
import { eventually } from "../support/processes";
import { QUICK, writing } from "../support/scripts";
import { relayTo, serveTeamInProcess } from "../support/team";

const CHANGE = writing({ "notes.txt": "two\n" });
const QUESTION = call("ask_human", { question: "Which?" });

let app, url;
beforeAll(async () => {
  app = await startHoldpoint({ files: QUICK, parts: cheapParts() });
  url = app.env.HOLDPOINT_DATABASE_URL;
  await app.limitRuns(1);
});
beforeEach(() => app.reset());
afterAll(() => app.close());

async function secondWorker(extra) {
  const env = { ...app.env, ...testEnvironment(extra) };
  const second = await serveTeamInProcess(env, { parallelRuns: 1 }, app.parts);
  onTestFinished(() => second.close());
  return { id: second.worker.id, home: env.HOLDPOINT_HOME };
}

test("a worker shows its run, and records nothing once the run has been taken from it", async () => {
  const late = held(write("notes.txt", "late\n"));
  app.model.play(plan("notes.txt"), late.reply, write("notes.txt", "two\n"), finish());
  const run = await app.create();
  await late.reached;
  const { id: workerId, team } = app.server.worker;
  expect((await app.api.team.workers.query()).workers).toMatchObject([
    { id: workerId, slots: 1, runs: [{ id: run.id }] },
  ]);
  await secondWorker();

  // As deaf as a worker that was frozen, so that only the log stands in its way.
  const listeners = team.channel.listeners("message");
  team.channel.removeAllListeners("message");
  await takeBack(app.server.services.store.log, { runId: run.id, workerId }, "worker_lost");
  const waiting = await app.settle(run);
  late.release();
  await eventually(async () => expect(await query(url, "SELECT FROM graphile_worker.jobs")).toEqual([]));
  for (const listener of listeners) team.channel.on("message", listener);

  expect((await app.api.runs.get.query({ runId: run.id })).seq).toBe(waiting.seq);
  await app.answer(waiting, "approve");
  expect(app.repository.read("notes.txt")).toBe("two\n");
});

test("a run and a turn to land that are left in a living worker's name are freed", async () => {
  const { log, database } = app.server.services.store;
  const waiting = await app.run(CHANGE);
  const { poolId } = await database.worker.findUnique({ where: { id: app.server.worker.id } });
  // A locked queue with no job is what a worker leaves its successor by completing its old job when it thaws.
  await query(
    url,
    `INSERT INTO graphile_worker._private_job_queues (queue_name, locked_at, locked_by) VALUES ($1, now(), $2)
     ON CONFLICT (queue_name) DO UPDATE SET locked_at = now(), locked_by = $2`,
    [`land:${app.project.id}`, poolId],
  );
  const answer = {
    type: "checkpoint.answered",
    checkpointId: waiting.checkpoint.id,
    decision: "approve",
    note: "",
    confirmed: [],
  };

  await log.append(waiting.id, ({ worker }) => [answer, { ...worker, seq: undefined }], { actor: "person" });

  expect((await app.settle(waiting)).status).toBe("done");
  expect(await app.events(waiting, "run.requeued")).toMatchObject([{ reason: "outage" }]);
});

test("freeing a stray lock leaves the worker's jobs in hand locked", async () => {
  const busy = held(QUESTION);
  app.model.play(busy.reply);
  const run = await app.create();
  await busy.reached;
  const [{ locked_by: poolId }] = await query(url, "SELECT locked_by FROM graphile_worker.jobs");
  const stray = "FROM graphile_worker._private_job_queues WHERE queue_name = 'stray' AND locked_by = $1";
  await query(
    url,
    "INSERT INTO graphile_worker._private_job_queues (queue_name, locked_at, locked_by) VALUES ('stray', now(), $1)",
    [poolId],
  );

  await eventually(async () => expect(await query(url, `SELECT ${stray}`, [poolId])).toEqual([]));

  expect(await query(url, "SELECT locked_by FROM graphile_worker.jobs")).toEqual([{ locked_by: poolId }]);
  busy.release();
  await app.settle(run);
});

test("a worker that can't make its clone passes runs on, until no worker is left to try", async () => {
  const quiet = vi.spyOn(console, "error").mockReturnValue();
  onTestFinished(() => quiet.mockRestore());
  const busy = held(QUESTION);
  app.model.play(busy.reply, QUESTION);
  await app.create();
  await busy.reached;
  writeFileSync(join((await secondWorker()).home, "projects"), "");

  const passed = await app.create();
  await eventually(async () => expect(await app.events(passed, "run.requeued")).toMatchObject([{ reason: "unfit" }]));
  const projects = join(app.home, "projects");
  renameSync(projects, `${projects}.away`);
  writeFileSync(projects, "");
  busy.release();
  const blocked = await app.settle(passed);
  rmSync(projects);
  renameSync(`${projects}.away`, projects);

  expect(blocked.stop.message).toContain("ENOTDIR");
  app.model.play(QUESTION);
  expect((await app.resume(blocked)).stop.reason).toBe("question");
});

test("runs that are approved land one after the other, ahead of a younger one that waits", async () => {
  const approved = [];
  for (const name of ["one", "two", "three"]) approved.push(await app.run(writing({ [`${name}.txt`]: name })));
  const [busy, younger] = [held(QUESTION), held(QUESTION)];
  app.model.play(busy.reply, younger.reply);
  await app.create();
  await busy.reached;
  await app.create();
  for (const { checkpoint } of approved)
    await app.api.runs.answer.mutate({ checkpointId: checkpoint.id, decision: "approve" });

  busy.release();
  await younger.reached;

  expect(app.repository.git("diff", "--name-only", "HEAD~3")).toBe("one.txt\nthree.txt\ntwo.txt");
});

test("a heartbeat that hangs is given up, and the next one arrives", async () => {
  let beats = 0;
  const relay = await relayTo(url, {
    toDatabase: (bytes) => (bytes.includes('INSERT INTO "Worker"') && ++beats === 2 ? "swallow" : "pass"),
  });
  onTestFinished(relay.close);
  const { id } = await secondWorker({ HOLDPOINT_DATABASE_URL: relay.url });

  await vi.waitFor(() => expect(beats).toBeGreaterThan(2), { timeout: 45_000 });

  expect((await app.api.team.workers.query()).workers.map((worker) => worker.id)).toContain(id);
});

test("a worker whose first look at the queue fails says so and ends, and doesn't idle for ever", async () => {
  const relay = await relayTo(url, { toDatabase: (bytes) => (bytes.includes("_private_tasks") ? "break" : "pass") });
  onTestFinished(relay.close);

  const { exitCode, stderr } = await holdpoint(["worker"], testEnvironment({ HOLDPOINT_DATABASE_URL: relay.url }));

  expect([exitCode, stderr]).toEqual([5, expect.stringContaining("PostgreSQL can't be used")]);
});
