import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { useRealGate } from "../support/in-process";
import { listen } from "../support/listen";
import { EVERYTHING, saveMcp, UNRULY } from "../support/mcp";
import { call, finish, MODEL_KEY, plan, write } from "../support/model-server";
import { noProcessIn } from "../support/processes";
import { QUICK, STOP, writing } from "../support/scripts";

const TOKEN = "token-of-the-service";

let app;
beforeAll(
  async () =>
    (app = await startHoldpoint({ files: QUICK, parts: cheapParts(), env: () => ({ SERVICE_TOKEN: TOKEN }) })),
);
beforeEach(async () => {
  await app.reset();
  await allow();
});
afterAll(() => app.close());

const allow = (...allowedTools) =>
  app.api.projects.update.mutate({ projectId: app.project.id, settings: { allowedTools } });
const outputs = async (run) =>
  (await app.events(run, "tool.finished")).filter(({ name }) => name.startsWith("mcp__")).map(({ output }) => output);

test("the reference server's tools are validated, and each call asks until a person allows that tool", async () => {
  await saveMcp(app, { mcpServers: { demo: EVERYTHING } });
  const sum = (a, b) => call("mcp__demo__get-sum", { a, b });
  const echo = call("mcp__demo__echo", { message: "hello" });

  const first = await app.run([sum("one", 2), sum(1, 2), sum(3, 4), sum(5, 6), echo, STOP], { yes: true });

  const offered = app.model.requests[0].tools.map((tool) => tool.function);
  expect(offered.find(({ name }) => name === "mcp__demo__get-sum").parameters.required).toEqual(["a", "b"]);
  expect(offered.map(({ name }) => name)).toContain("read_file");
  expect(first.checkpoint).toMatchObject({ kind: "command", command: 'demo/get-sum {\n  "a": 1,\n  "b": 2\n}' });
  const third = await app.answer(await app.answer(first, "approve"), "approve", { always: true });
  expect(third.checkpoint.tool).toBe("demo/echo");
  const stopped = await app.answer(third, "reject");

  expect(await outputs(stopped)).toEqual([
    expect.stringMatching(/^invalid_input: .*must be number/),
    "The sum of 1 and 2 is 3.",
    "The sum of 3 and 4 is 7.",
    "The sum of 5 and 6 is 11.",
    expect.stringMatching(/^declined/),
  ]);
  const { settings } = await app.api.projects.get.query({ projectId: app.project.id });
  expect([settings.allowedTools, settings.allowedCommands]).toEqual([["demo/get-sum"], []]);
  await app.api.runs.cancel.mutate({ runId: stopped.id });
  if (process.platform === "linux") await noProcessIn(app.repository.path);
});

test("the reference server is reached over streamable HTTP, with its headers", async () => {
  // Its own HTTP mode listens on every address, so this serves the same server on loopback.
  const packages = join(import.meta.dirname, "../registry/node_modules/@modelcontextprotocol");
  const { createServer: everything } = await import(join(packages, "server-everything/dist/server/index.js"));
  const { StreamableHTTPServerTransport } = await import(join(packages, "sdk/dist/esm/server/streamableHttp.js"));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  const reference = everything();
  await reference.server.connect(transport);
  const server = await listen(
    createServer((request, response) =>
      request.headers.authorization === `Bearer ${TOKEN}`
        ? transport.handleRequest(request, response)
        : response.writeHead(401).end(),
    ),
  );
  onTestFinished(async () => {
    reference.cleanup();
    await Promise.all([transport.close(), server.close()]);
  });
  const remote = { type: "http", url: `${server.url}/mcp`, headers: { Authorization: "Bearer ${SERVICE_TOKEN}" } };
  await saveMcp(app, { mcpServers: { remote } });
  await allow("remote/echo", "remote/get-tiny-image");

  const run = await app.run([
    call("mcp__remote__echo", { message: "hello" }),
    call("mcp__remote__get-tiny-image"),
    STOP,
  ]);

  expect(await outputs(run)).toEqual(["Echo: hello", expect.stringContaining("[Left out: image data]")]);
});

test("a server that is down is named, and the run goes on without it", async () => {
  const closed = await listen(createServer((_, response) => response.writeHead(503).end("Down for repairs")));
  onTestFinished(() => closed.close());
  await saveMcp(app, {
    mcpServers: {
      missing: { command: "no-such-program" },
      quitter: { command: process.execPath, args: ["-e", "console.error('No licence')"] },
      remote: { url: closed.url },
      unset: { ...UNRULY, env: { A: "${NOT_SET}" } },
      greedy: { ...UNRULY, env: { A: "${HOLDPOINT_MODEL_KEY}" } },
      off: { command: "no-such-program", disabled: true },
    },
  });

  const run = await app.run(writing({ "notes.txt": "two\n" }));

  expect(run.checkpoint.kind).toBe("merge");
  expect((await app.events(run, "mcp.listed"))[0].problems).toEqual([
    expect.stringMatching(/^The MCP server missing failed: .*no-such-program/),
    expect.stringMatching(/^The MCP server quitter failed: .*No licence/),
    expect.stringMatching(/^The MCP server remote failed: .*Down for repairs/),
    expect.stringMatching(/^The MCP server unset failed: it needs NOT_SET/),
    expect.stringMatching(/^The MCP server greedy failed: .* a secret of Holdpoint's own/),
  ]);
});

test("one that misbehaves gives the agent an error, and is started again", async () => {
  await saveMcp(app, { mcpServers: { x: { ...UNRULY, env: { SERVICE_TOKEN: "${SERVICE_TOKEN}" } } } });
  const { tools, problems } = await app.api.projects.tryMcp.mutate({ projectId: app.project.id });
  const names = ["odd name.v2", "flood", "complain", "babble", "die", "variables"];
  await allow(...names.map((name) => `x/${name}`));

  const run = await app.run([...names.map((name) => call(tools.find(({ tool }) => tool === name).name)), STOP]);

  expect(problems).toEqual([expect.stringContaining("no usable schema for unfit")]);
  expect(tools.filter(({ name }) => !/^[\w-]{1,64}$/.test(name))).toEqual([]);
  const said = await outputs(run);
  expect(said).toEqual([
    "Found.",
    expect.stringMatching(/^start x+\n\[… [\d,]+ characters left out …\]\nx+ end$/),
    "tool_failed: No such ticket.",
    expect.stringMatching(/^server_failed: The MCP server x failed/),
    expect.stringMatching(/^server_failed: .*Lost the database at \[hidden\]/),
    expect.stringContaining('"SERVICE_TOKEN":"[hidden]"'),
  ]);
  expect(said.at(-1)).not.toMatch(/HOLDPOINT_/);
  expect(JSON.stringify(await app.events(run))).not.toMatch(new RegExp(`${TOKEN}|${MODEL_KEY}`));
});

test("a call that never ends is given up, and its server is ended with all that it started", async () => {
  const wrapped = { command: "sh", args: ["-c", 'sleep 600 & "$@"; wait', "sh", UNRULY.command, ...UNRULY.args] };
  await saveMcp(app, { mcpServers: { x: { ...wrapped, timeoutSeconds: 0.2 } } });
  await allow("x/hang");

  expect(await outputs(await app.run([call("mcp__x__hang"), STOP]))).toEqual([expect.stringMatching(/timed out/)]);
  if (process.platform === "linux") await noProcessIn(app.repository.path);
});

test("a server keeps its state while its run waits for a person, and shares none with the next run", async () => {
  await saveMcp(app, { mcpServers: { x: UNRULY } });
  const count = call("mcp__x__count");

  const one = await app.answer(await app.answer(await app.run([count, count, STOP]), "approve"), "approve");
  const other = await app.answer(await app.run([count, STOP]), "approve");

  expect([await outputs(one), await outputs(other)]).toEqual([["1", "2"], ["1"]]);
});

test("a tool can be a check of the gate, and one that can't be reached is no pass", async () => {
  useRealGate(app);
  const mcpChecks = { todo: { server: "x", tool: "lint", arguments: { folder: "${workspace}" } } };
  await saveMcp(app, { mcpServers: { x: UNRULY }, mcpChecks });

  const run = await app.run([
    plan("notes.txt"),
    write("notes.txt", "TODO\n"),
    finish(),
    write("notes.txt", "two\n"),
    finish(),
  ]);

  const verdicts = (await app.events(run, "gate.finished")).map(({ verdict }) => [
    verdict.passed,
    verdict.checks.at(-1),
  ]);
  expect(verdicts).toMatchObject([
    [false, { name: "mcp:todo", outcome: "failed" }],
    [true, { name: "mcp:todo", outcome: "passed" }],
  ]);
  expect(app.model.prompt(3)).toContain("notes.txt:1 has a TODO");

  await saveMcp(app, { mcpServers: { x: { command: "no-such-program" } }, mcpChecks });
  expect(await app.run(writing({ "notes.txt": "two\n" }))).toMatchObject({
    verdict: null,
    stop: { reason: "environment", message: expect.stringContaining("The check todo could not be made") },
  });
});

test.each([
  [{ mcpServers: { x: { comand: "a" } } }, 'mcpServers.x: there is no key "comand" (the nearest is "command")'],
  [{ mcpServers: { x: { type: "sse", url: "http://localhost" } } }, 'Only "stdio" and "http"'],
  [{ mcpServers: { "a/b": { command: "a" } } }, "Use a name of up to 40"],
  [{ mcpChecks: { lint: { server: "x", tool: "lint" } } }, "needs the server x"],
])("%j is refused", async (settings, message) => {
  await expect(saveMcp(app, settings)).rejects.toThrow(message);
});
