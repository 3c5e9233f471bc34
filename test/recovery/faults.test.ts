import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, utimesSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { projectFolder } from "../../server/repository/clone";
import { RunLog } from "../../server/store/log";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { useRealGate } from "../support/in-process";
import { listen } from "../support/listen";
import { temporaryFolder } from "../support/machine";
import { command, finish, held, plan, write } from "../support/model-server";
import { eventually, processesIn } from "../support/processes";
import { createRepository } from "../support/repository";
import { QUICK, TWO, writing } from "../support/scripts";

const HOUR = 3_600_000;

let app;
beforeAll(async () => (app = await startHoldpoint({ files: QUICK, parts: cheapParts() })));
beforeEach(() => app.reset());
afterEach(() => vi.restoreAllMocks());
afterAll(() => app.close());

const workspaces = () => join(projectFolder(app.home, app.repository.path), "workspaces");
const treeInUse = () => app.server.services.pool.slots.find(({ busy }) => busy).workspace.root;
const remove = (path) => rmSync(path, { recursive: true, force: true, maxRetries: 10 });

/** A run that has changed notes.txt, and waits for the model. Once released, it appends to that file and finishes. */
async function halfDone() {
  const next = held(command("echo three >> notes.txt"));
  app.model.play(plan("notes.txt"), write("notes.txt", "two\n"), next.reply, finish());
  const run = await app.create();
  await next.reached;
  return { run, release: next.release };
}

async function expectMerged(waiting) {
  expect(await app.answer(waiting, "approve")).toMatchObject({ status: "done", attempts: 1 });
  expect(app.repository.read("notes.txt")).toBe("two\nthree\n");
}

test("work is rebuilt from the log if the workspaces and the clone are deleted while the server is down", async () => {
  const { run } = await halfDone();
  await app.restart(() => {
    remove(join(app.home, "projects"));
    app.model.play(command("echo three >> notes.txt"), finish());
  });

  await expectMerged(await app.settle(run));
});

test("a workspace that is deleted between two steps is rebuilt unnoticed", async () => {
  const { run, release } = await halfDone();
  remove(treeInUse());
  release();

  await expectMerged(await app.settle(run));
});

test.runIf(process.platform === "linux")(
  "one that is deleted under a command blocks the run, and no file is lost",
  async () => {
    const waitForLoss = "node -e 'setInterval(() => fs.existsSync(`notes.txt`) || process.exit(), 20)' waiting";
    app.model.play(plan("notes.txt"), write("notes.txt", "two\n"), command(waitForLoss));
    const run = await app.create();
    await eventually(() => expect(processesIn(app.home).join()).toMatch(/waiting/));
    const root = treeInUse();
    remove(join(root, ".git"));
    remove(root);

    expect(await app.settle(run)).toMatchObject({
      stop: { reason: "environment", message: expect.stringContaining("was deleted while in use. No work is lost") },
      files: [{ path: "notes.txt", added: 1, removed: 1 }],
    });
  },
);

test("a repository that has moved blocks its run, which merges once the project is told where", async () => {
  const { run, release } = await halfDone();
  release();
  const waiting = await app.settle(run);
  const [{ path }, moved] = [app.repository, join(temporaryFolder(), "moved")];
  const relocate = (to) => app.api.projects.relocate.mutate({ projectId: app.project.id, path: to });
  renameSync(path, moved);
  onTestFinished(() => (renameSync(moved, path), relocate(path)));

  const blocked = await app.answer(waiting, "approve");

  const gone = `The repository at ${path} is gone`;
  expect(blocked.stop.message).toContain(gone);
  await expect(app.create()).rejects.toThrow(gone);
  await expect(relocate(createRepository({ other: "" }).path)).rejects.toThrow("has none of this project's commits");
  await relocate(moved);
  expect((await app.resume(blocked)).status).toBe("done");
  expect(readFileSync(join(moved, "notes.txt"), "utf8")).toBe("two\nthree\n");
});

test("a sleep costs no attempt and no working time", async () => {
  useRealGate(app);
  // The check asks this test how it is to end, and so stands for a test whose own time-out runs out in a sleep.
  const { now } = Date;
  let checks = 0;
  const server = await listen(
    createServer((_, response) => {
      if (++checks === 1) vi.spyOn(Date, "now").mockImplementation(() => now() + 8 * HOUR);
      response.end(checks === 1 ? "1" : "0");
    }),
  );
  const setProfile = (profile) => app.api.projects.update.mutate({ projectId: app.project.id, settings: { profile } });
  await setProfile({ network: true });
  onTestFinished(() => Promise.all([server.close(), setProfile({})]));
  const check = `node -e 'fetch("${server.url}").then((reply) => reply.text()).then((code) => process.exit(+code))'`;

  const run = await app.run(TWO, { done: { kind: "accept", command: check }, limits: { maxMinutes: 60 } });

  expect(run).toMatchObject({ checkpoint: { kind: "merge" }, attempts: 1 });
  expect((await app.events(run, "gate.finished")).map(({ verdict }) => verdict.passed)).toEqual([true]);
  expect(await app.events(run, "machine.slept")).toHaveLength(1);
  expect((await app.server.services.store.log.state(run.id)).time.working).toBeLessThan(HOUR);
});

test("nor does one that a person's note is the first to follow", async () => {
  const { run, release } = await halfDone();
  const { now } = Date;
  vi.spyOn(Date, "now").mockImplementation(() => now() + 8 * HOUR);

  await app.api.runs.note.mutate({ runId: run.id, text: "Good morning." });
  release();

  expect((await app.settle(run)).time.working).toBeLessThan(HOUR);
});

test("a run that kills its worker again and again is blocked, and can be resumed", async () => {
  const { run } = await halfDone();
  const { write: store } = RunLog.prototype;
  // A worker that dies doesn't get to say that it has stopped.
  vi.spyOn(RunLog.prototype, "write").mockImplementation(function (runId, before, events, options) {
    return events[0].type === "run.interrupted" ? before : store.call(this, runId, before, events, options);
  });
  for (const isLast of [false, false, true]) {
    const stuck = held(finish());
    await app.restart(() => app.model.play(stuck.reply));
    if (!isLast) await stuck.reached;
  }

  const blocked = await app.settle(run);
  expect(blocked.stop).toEqual({ reason: "crash", message: expect.stringContaining("died 3 times at this step") });
  expect(app.model.requests).toEqual([]);
  app.model.play(command("echo three >> notes.txt"), finish());
  await expectMerged(await app.resume(blocked));
});

test("a run whose log can't be read says so, and keeps no other run waiting", async () => {
  const { run } = await halfDone();
  const { database } = app.server.services.store;
  const where = { runId_seq: { runId: run.id, seq: 2 } };
  await app.api.settings.save.mutate({ parallelRuns: 1 });
  await database.event.update({ where, data: { type: "run.teleported" } });
  vi.spyOn(console, "error").mockReturnValue();
  await app.restart();

  expect((await app.run(TWO)).checkpoint.kind).toBe("merge");
  await expect(app.events(run)).rejects.toThrow(`Event 2 of run ${run.id} is damaged, or was written by a newer`);
  await app.api.data.deleteRun.mutate({ runId: run.id });
  await app.api.settings.save.mutate({ parallelRuns: 2 });
});

test("workspaces go after a day unused, but not while in use, and unmerged work comes back", async () => {
  const waiting = await app.run(TWO);
  const { pool } = app.server.services;
  const folders = () => readdirSync(workspaces()).filter((name) => !name.includes(".lock"));
  const leftOver = join(workspaces(), "..", "tmp-crashed");
  const age = (hours) => {
    const then = new Date(Date.now() - hours * HOUR);
    for (const path of [leftOver, ...folders().map((name) => join(workspaces(), name))].filter(existsSync))
      utimesSync(path, then, then);
    return pool.reclaim();
  };
  mkdirSync(leftOver);

  await age(23);
  expect([folders().length > 0, existsSync(leftOver)]).toEqual([true, true]);
  await age(25);
  expect([folders(), existsSync(leftOver)]).toEqual([[], false]);

  const next = held(command("echo three >> notes.txt"));
  app.model.play(command("ls"), next.reply, finish());
  await app.api.runs.answer.mutate({ checkpointId: waiting.checkpoint.id, decision: "revise", note: "Add a line." });
  await next.reached;
  await age(25);
  expect(existsSync(treeInUse())).toBe(true);
  next.release();
  await app.answer(await app.settle(waiting), "approve");
  expect(app.repository.read("notes.txt")).toBe("two\nthree\n");
});

test("runs that are approved together land in turn, and each is checked again only once", async () => {
  await app.api.settings.save.mutate({ parallelRuns: 4 });
  const waiting = [];
  for (const name of "abcd") waiting.push(await app.run(writing({ [`${name}.txt`]: `${name}\n` })));

  const done = await Promise.all(waiting.map((run) => app.answer(run, "approve")));

  expect(done.map(({ status }) => status)).toEqual(["done", "done", "done", "done"]);
  const rebases = await Promise.all(done.map((run) => app.events(run, "change.rebased")));
  expect(rebases.map(({ length }) => length).sort()).toEqual([0, 1, 1, 1]);
  expect(app.repository.git("ls-files", "--", "?.txt")).toBe("a.txt\nb.txt\nc.txt\nd.txt");
});
