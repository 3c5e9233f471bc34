import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { takeBack } from "../../server/runner/team/sweep";
import { addPerson, clientWith } from "../support/accounts";
import { BIN, holdpoint } from "../support/cli";
import { startHoldpoint } from "../support/holdpoint";
import { listen } from "../support/listen";
import { sandboxWorks, testEnvironment } from "../support/machine";
import { call, finish, held, MODEL_KEY, plan, write } from "../support/model-server";
import { query } from "../support/postgres";
import { eventually } from "../support/processes";
import { QUICK, writing } from "../support/scripts";
import { createRemote, serveTeamInProcess } from "../support/team";

const CHANGE = writing({ "notes.txt": "two\n" });
const QUESTION = call("ask_human", { question: "Which?" });

let app;
beforeAll(async () => {
  // No process has a model in its environment: the worker must get it from what the web process saved.
  app = await startHoldpoint({ files: QUICK, bare: true });
  const prices = { "compatible:scripted": { input: 1000, cachedInput: 0, output: 0 } };
  await app.api.settings.save.mutate({ model: "compatible:scripted", compatibleUrl: `${app.model.url}/v1`, prices });
  await app.api.settings.saveKey.mutate({ provider: "compatible", key: MODEL_KEY });
  app.project = await addProject(app.repository.path);
});
beforeEach(() => app.reset());
afterAll(() => app.close());

const update = (settings, projectId = app.project.id) => app.api.projects.update.mutate({ projectId, settings });
const addProject = async (path) =>
  update({ sandboxWaived: !sandboxWorks() }, (await app.api.projects.add.mutate({ path })).id);

test("a project stops at its monthly cap, and goes on once that is raised", async () => {
  // Each request costs a dollar.
  await update({ monthlyCap: 2.5 });
  const blocked = await app.run(CHANGE);
  expect(blocked.stop).toEqual({
    reason: "budget",
    message: expect.stringContaining("$2.00 of its $2.50 for the month"),
  });
  expect(app.model.requests).toHaveLength(2);

  await update({ monthlyCap: 3 });
  expect((await app.resume(blocked)).checkpoint.kind).toBe("merge");
  await expect(app.create()).rejects.toThrow("$3.00 of its $3.00");

  const metrics = await (await app.admin.fetch("/api/metrics")).text();
  for (const line of [
    'runs{status="waiting_approval"} 1',
    "workers 1",
    'worker_slots{state="free"} 2',
    `name="${app.project.name}"} 3`,
  ])
    expect(metrics).toContain(`${line}\n`);
  expect(metrics).toMatch(/^holdpoint_http_request_seconds_count\{kind="api",status="200"\} [1-9]/m);

  await query(app.env.HOLDPOINT_DATABASE_URL, `UPDATE "Spending" SET month = '2020-01'`);
  expect((await app.run([QUESTION])).stop.reason).toBe("question");
  await update({ monthlyCap: null });
});

test("a worker shows its run, and records nothing once the run has been taken from it", async () => {
  const late = held(write("notes.txt", "late\n"));
  app.model.play(plan("notes.txt"), late.reply, write("notes.txt", "two\n"), finish());
  const run = await app.create();
  await late.reached;
  const { id: workerId, team } = app.server.worker;
  expect((await app.api.team.workers.query()).workers).toMatchObject([
    { id: workerId, slots: 2, runs: [{ id: run.id }] },
  ]);

  // As deaf as a worker that was frozen, so that only the log stands in its way.
  const listeners = team.channel.listeners("message");
  team.channel.removeAllListeners("message");
  await takeBack(app.server.services.log, { runId: run.id, workerId }, "worker_lost");
  const waiting = await app.settle(run);
  late.release();
  await eventually(async () =>
    expect(await query(app.env.HOLDPOINT_DATABASE_URL, "SELECT FROM graphile_worker.jobs")).toEqual([]),
  );
  for (const listener of listeners) team.channel.on("message", listener);

  expect((await app.api.runs.get.query({ runId: run.id })).seq).toBe(waiting.seq);
  await app.answer(waiting, "approve");
  expect(app.repository.read("notes.txt")).toBe("two\n");
});

test("a run or a turn to land that an outage left in a living worker's name is freed", async () => {
  const { id: workerId } = app.server.worker;
  const { log, database } = app.server.services;
  const waiting = await app.run(CHANGE);
  const { poolId } = await database.worker.findUnique({ where: { id: workerId } });
  await query(
    app.env.HOLDPOINT_DATABASE_URL,
    `BEGIN;
     SELECT graphile_worker.add_job('run', '{"runId":"${waiting.id}","lands":true}', queue_name => 'land:${app.project.id}');
     UPDATE graphile_worker._private_jobs SET locked_at = now(), locked_by = '${poolId}';
     UPDATE graphile_worker._private_job_queues SET locked_at = now(), locked_by = '${poolId}';
     COMMIT`,
  );
  await app.api.runs.answer.mutate({ checkpointId: waiting.checkpoint.id, decision: "approve" });
  await log.append(waiting.id, ({ worker }) => [{ ...worker, seq: undefined }], { actor: "harness" });

  expect((await app.settle(waiting)).status).toBe("done");
  expect(await app.events(waiting, "run.requeued")).toMatchObject([{ reason: "outage" }]);
});

test("a base is checked by a worker, and the example is refused", async () => {
  const { id: projectId } = await addProject(createRemote(QUICK).url);

  expect((await app.api.projects.checkBase.mutate({ projectId })).latest).toBeNull();

  await eventually(async () =>
    expect(await app.api.projects.baseCheck.query({ projectId })).toMatchObject({
      progress: null,
      latest: { failure: null, report: {} },
    }),
  );
  await expect(app.api.runs.tryExample.mutate()).rejects.toThrow("workers can't reach");
  await expect(app.api.runs.get.query({ runId: "a\0b" })).rejects.toThrow("NUL");
});

test("of two web processes, one posts each piece of news", async () => {
  const posts = [];
  const receiver = await listen(
    createServer(async (request, response) => (posts.push((await json(request)).run.status), response.end())),
  );
  const second = await serveTeamInProcess({ ...app.env, ...testEnvironment() });
  onTestFinished(() => Promise.all([second.close(), receiver.close()]));
  const isIdle = async () => expect(await app.server.services.database.notice.count()).toBe(0);
  await eventually(isIdle);
  await app.api.settings.saveWebhook.mutate({ url: receiver.url });
  await eventually(async () =>
    expect((await clientWith(second.url, app.headers).settings.get.query()).webhookHost).not.toBeNull(),
  );

  await app.api.runs.cancel.mutate({ runId: (await app.run([QUESTION])).id });

  await eventually(isIdle);
  expect(posts).toEqual(["blocked", "cancelled"]);
  await app.api.settings.saveWebhook.mutate({ url: null });
});

test("the terminal and MCP reach the server with a key, from a clone of the project", async () => {
  const remote = createRemote(QUICK);
  await addProject(remote.url);
  const envOf = async (role) => {
    const { key } = await (await addPerson(app, role)).api.account.createKey.mutate({ name: "Laptop", role });
    return testEnvironment({ HOLDPOINT_URL: app.server.url, HOLDPOINT_TOKEN: key });
  };
  const [member, approver] = [await envOf("member"), await envOf("approver")];
  const cwd = remote.source.path;
  app.model.play(...CHANGE, QUESTION);

  const { checkpoint } = JSON.parse(
    (await holdpoint(["run", "Note it", "--refactor", "--json"], member, { cwd })).stdout,
  );
  expect((await holdpoint(["approve", checkpoint.id], member)).stderr).toBe(
    "Approving this takes the role approver, and yours is member.",
  );
  expect((await holdpoint(["approve", checkpoint.id], approver)).exitCode).toBe(0);
  expect(remote.git("log", "-1", "--format=%an%n%b")).toMatch(/^Test member.*Approved-by: Test approver/s);

  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [BIN, "mcp", "--no-sandbox"], env: member, cwd }),
  );
  onTestFinished(() => client.close());
  const { structuredContent } = await client.callTool({
    name: "create_task",
    arguments: { goal: "Ask", refactor: true },
  });
  expect(await app.settle(structuredContent)).toMatchObject({
    stop: { reason: "question" },
    author: { name: expect.stringContaining("member") },
  });

  const refusals = await Promise.all(
    [
      [["list"], { ...member, HOLDPOINT_TOKEN: "hp_wrong" }],
      [["list"], { ...member, HOLDPOINT_TOKEN: "" }],
      [["list"], app.env],
      [["run", "Note it", "--refactor", "--repo", createRemote(QUICK).source.path], member],
      [["worker"], member],
    ].map(async ([args, env]) => (await holdpoint(args, env)).stderr),
  );
  expect(refusals).toEqual(
    [
      "doesn't know this API key",
      "needs HOLDPOINT_TOKEN",
      "set HOLDPOINT_URL",
      "ask an admin to add it",
      "set HOLDPOINT_DATABASE_URL",
    ].map((words) => expect.stringContaining(words)),
  );
});

test("doctor checks the database, and the model that the team has saved there", async () => {
  app.model.play({ text: "Ready." });

  const { checks } = JSON.parse((await holdpoint(["doctor", "--json"], app.env)).stdout);

  expect(checks.filter(({ name }) => name === "team" || name === "model")).toMatchObject([
    { ok: true, message: expect.stringContaining("lists 1 worker") },
    { ok: true, message: "compatible:scripted answered." },
  ]);
});
