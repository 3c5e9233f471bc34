import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { addPerson, clientWith } from "../support/accounts";
import { cheapParts } from "../support/cheap-parts";
import { BIN, holdpoint } from "../support/cli";
import { startHoldpoint } from "../support/holdpoint";
import { holdpointHere, useRealGate } from "../support/in-process";
import { listen } from "../support/listen";
import { sandboxWorks, testEnvironment } from "../support/machine";
import { call, MODEL_KEY } from "../support/model-server";
import { query } from "../support/postgres";
import { eventually } from "../support/processes";
import { QUICK, writing } from "../support/scripts";
import { createRemote, serveTeamInProcess } from "../support/team";

const CHANGE = writing({ "notes.txt": "two\n" });
const QUESTION = call("ask_human", { question: "Which?" });

let app;
beforeAll(async () => {
  // No process has a model in its environment: the worker must get it from what the web process saved.
  app = await startHoldpoint({ files: QUICK, parts: cheapParts(), bare: true });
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
  await update({ monthlyCap: 1.5 });
  const blocked = await app.run(CHANGE);
  expect(blocked.stop).toEqual({
    reason: "budget",
    message: expect.stringContaining("$2.00 of $1.50"),
  });
  expect(app.model.requests).toHaveLength(2);

  await update({ monthlyCap: 3 });
  expect((await app.resume(blocked)).checkpoint.kind).toBe("merge");
  await expect(app.create()).rejects.toThrow("$3.00 of $3.00");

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

test("a reply with no usage, or a model with no price, is no way round the cap", async () => {
  await query(app.env.HOLDPOINT_DATABASE_URL, 'DELETE FROM "Spending"');
  await update({ monthlyCap: 1 });
  await expect(app.create({ model: "compatible:unlisted" })).rejects.toThrow("compatible:unlisted has no price");

  const blocked = await app.run([{ ...call("read_file", { path: "notes.txt" }), usage: null }, ...CHANGE]);

  expect([blocked.stop?.reason, blocked.usage.complete, app.model.requests.length]).toEqual(["budget", false, 2]);
  expect((await app.resume(blocked, { model: "compatible:unlisted" })).stop.message).toContain("has no price");
  await update({ monthlyCap: null });
});

test("a base is checked by a worker, and the example is refused", async () => {
  useRealGate(app);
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
  const second = await serveTeamInProcess({ ...app.env, ...testEnvironment() }, {}, app.parts);
  onTestFinished(() => Promise.all([second.close(), receiver.close()]));
  const isIdle = async () => expect(await app.server.services.store.database.notice.count()).toBe(0);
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
    (await holdpointHere(["run", "Note it", "--refactor", "--json"], member, { cwd })).stdout,
  );
  expect((await holdpointHere(["approve", checkpoint.id], member)).stderr).toBe(
    "Approving this takes the role approver, and yours is member.",
  );
  expect((await holdpointHere(["approve", checkpoint.id], approver)).exitCode).toBe(0);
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

  expect((await holdpointHere(["doctor"], member)).stdout).toMatch(
    /^ok +server .* takes the key of Test member \d+, as member\.$/m,
  );
  for (const [args, env, words] of [
    [["list"], { ...member, HOLDPOINT_TOKEN: "hp_wrong" }, "doesn't take this API key"],
    [["list"], { ...member, HOLDPOINT_TOKEN: "" }, "needs HOLDPOINT_TOKEN"],
    [["list"], app.env, "set HOLDPOINT_URL"],
    [["run", "Note it", "--refactor", "--repo", createRemote(QUICK).source.path], member, "ask an admin to add it"],
  ])
    expect((await holdpointHere(args, env)).stderr).toContain(words);
  expect((await holdpoint(["worker"], member)).stderr).toContain("set HOLDPOINT_DATABASE_URL");
});

test("doctor checks the database, and the model that the team has saved there", async () => {
  app.model.play({ text: "Ready." });

  const { checks } = JSON.parse((await holdpointHere(["doctor", "--json"], app.env)).stdout);

  expect(checks.filter(({ name }) => name === "team" || name === "model")).toMatchObject([
    { ok: true, message: expect.stringContaining("lists 1 worker") },
    { ok: true, message: "compatible:scripted answered." },
  ]);
});
