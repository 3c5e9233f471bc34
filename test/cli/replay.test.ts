import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { readRecording } from "../../server/runner/replay/read";
import { FILES, REPLIES, TASK } from "../recovery/whole-run";
import { startHoldpoint } from "../support/holdpoint";
import { holdpointHere } from "../support/in-process";
import { listen } from "../support/listen";
import { canTestContainment, temporaryFolder, testEnvironment } from "../support/machine";
import { saveMcp, UNRULY } from "../support/mcp";
import { call, command, finish, MODEL_KEY, plan, write } from "../support/model-server";
import { createRepository } from "../support/repository";
import { STOP } from "../support/scripts";

let app, exported, start;
/** Another machine: no model, no history. */
const elsewhere = testEnvironment();

const exportOf = async ({ id }) => (await holdpointHere(["export", id], app.env)).stdout;
const linesOf = (text) => text.split("\n").map((line) => JSON.parse(line));

function replay(text, ...flags) {
  const file = join(temporaryFolder(), "run.jsonl");
  writeFileSync(file, text);
  return holdpointHere(["replay", file, "--no-sandbox", ...flags], elsewhere, { cwd: app.repository.path });
}

beforeAll(async () => {
  app = await startHoldpoint({ files: FILES });
  start = app.repository.head();
  let run = await app.run(REPLIES, TASK);
  while (run.checkpoint) run = await app.answer(run, "approve");
  exported = await exportOf(run);
  await app.reset();
});
afterAll(() => app.close());

test("an export has every event, and the files that they name", async () => {
  const [header, ...rest] = linesOf(exported);

  expect(header).toEqual({ type: "holdpoint-run", version: 1, holdpoint: expect.any(String), run: expect.any(String) });
  const events = await app.events({ id: header.run });
  expect(rest.filter(({ type }) => type === "event").map(({ event }) => event)).toEqual(events);
  expect(rest.at(-1)).toEqual({ type: "end", events: events.length });
  expect(rest.map(({ base64 = "" }) => atob(base64))).toContain("one\ntwo\n3\n");
  expect(await holdpointHere(["export", "nosuchrun"], app.env)).toMatchObject({ exitCode: 5, stdout: "" });
  expect((await fetch(`${app.server.url}/api/runs/${header.run}.jsonl`)).status).toBe(401);
});

test("a replay asks no model, takes no recorded approval for one, and merges nothing", async () => {
  app.model.play();

  expect(await replay(exported, "--yes")).toMatchObject({
    exitCode: 5,
    stderr: expect.stringContaining("pass --install"),
  });
  expect(await replay(exported, "--install")).toMatchObject({
    exitCode: 5,
    stderr: expect.stringContaining("pass --yes to run seq 3 3"),
  });
  const { exitCode, stdout } = await replay(exported, "--yes", "--install", "--json");

  expect([exitCode, JSON.parse(stdout)]).toMatchObject([
    0,
    {
      kind: "replay",
      status: "done",
      merged: null,
      compared: 10,
      difference: null,
      verdict: { passed: true, evidence: null },
    },
  ]);
  expect([app.repository.head(), app.repository.git("status", "--porcelain"), app.model.requests]).toEqual([
    start,
    "",
    [],
  ]);
  expect(existsSync(join(elsewhere.HOLDPOINT_HOME, "holdpoint.db"))).toBe(false);
});

test.each([
  [
    "a read",
    '"output":"export const add = (a, b) => a + b;"',
    '"output":"other"',
    /Step 1 differs: read_file src\/math.js.*\n +recorded: other\n +replayed: export const/,
  ],
  ["what a command wrote", "echo two >>", "echo deux >>", /Step 4 differs: run_command .*\n +recorded: notes.txt is/],
  [
    "a verdict",
    '"name":"tests","outcome":"failed"',
    '"name":"tests","outcome":"passed"',
    /Step 5 differs: the gate.*\n +recorded: tests: passed\n +replayed: tests: failed/,
  ],
])("it names the first step that differs: %s", async (_, from, to, message) => {
  expect(await replay(exported.replaceAll(from, to))).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(message),
  });
});

test("a file can't choose the install, be lent a secret, or have an MCP server called", async () => {
  await saveMcp(app, { mcpServers: { x: UNRULY }, mcpChecks: { todo: { server: "x", tool: "complain" } } });
  const asked = await app.run([call("mcp__x__count"), plan(), command("ls"), write("notes.txt", "two\n"), finish()]);
  const failed = await app.answer(asked, "approve");
  await saveMcp(app, {});
  const hostile = '"install":"exit 1","copy":["no-such-file"],"variables":["NOT_SET"]';
  const text = await exportOf(failed);
  expect([failed.verdict.passed, text]).toEqual([false, expect.stringContaining('"install":null')]);

  expect(await replay(text.replace('"install":null', hostile))).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("replays as recorded, in 5 results"),
  });
});

test.runIf(canTestContainment())("nor can it have the network, and the difference says so", async () => {
  const server = await listen(createServer((_, response) => response.end()));
  const setProfile = (profile) => app.api.projects.update.mutate({ projectId: app.project.id, settings: { profile } });
  onTestFinished(() => Promise.all([server.close(), setProfile({})]));
  await setProfile({ network: true });
  const done = { kind: "accept", command: `node -e 'fetch("${server.url}")'` };
  const text = await exportOf(await app.run([plan(), write("new.txt", "two\n"), finish()], { done }));

  expect((await replay(text)).stdout).toMatch(/recorded: accept: passed\n.*accept: failed\n.* were lent the network/);
  const formatting = text.replace('"install":null', `"install":null,"format":"sh -c 'echo more >> $0'"`);
  expect((await replay(formatting)).stdout).toContain("Step 3 differs: the formatter");
});

test("a changed file that holds a key is left out", async () => {
  app.repository.commit({ "config.txt": `${MODEL_KEY}\n` });
  const text = await exportOf(await app.run([plan(), command("echo more >> config.txt"), STOP]));

  expect(linesOf(text).filter(({ base64 }) => base64 === null)).toHaveLength(1);
  expect(
    linesOf(text)
      .map((line) => JSON.stringify(line) + atob(line.base64 ?? ""))
      .join(),
  ).not.toContain(MODEL_KEY);
});

test("a repository without the base is named", async () => {
  expect(await replay(exported, "--repo", createRepository({ other: "" }).path)).toMatchObject({
    exitCode: 5,
    stderr: expect.stringContaining(`lacks the run's base, ${start}`),
  });
});

test("a damaged file is refused with its line, and one that an editor or a shell has saved is not", async () => {
  const lines = exported.split("\n");
  const read = (text) => readRecording(Buffer.from(text), "run.jsonl");
  const blob = lines.findIndex((line) => line.startsWith('{"type":"blob"'));

  for (const [damaged, message] of [
    [lines.with(6, lines[6].slice(0, 30)), "line 7: that is not JSON"],
    [lines.toSpliced(4, 1), "line 5: event 4 should be here"],
    [lines.with(2, lines[2].replace("run.started", "run.begun")), "line 3: event.type is wrong"],
    [
      lines.with(blob, lines[blob].replace('"base64":"', '"base64":"AAAA')),
      `line ${blob + 1}: these bytes don't match`,
    ],
    [lines.toSpliced(blob, 1), `line ${blob + 1}: it names a blob`],
    [lines.slice(0, 9), "line 9: it stops before its end"],
    [[...lines, ...lines], `line ${lines.length + 1}: there is more after the end`],
    [lines.slice(1), "line 1: it doesn't begin as an exported run does"],
    [[], "line 1"],
    [lines.with(0, lines[0].replace('"version":1', '"version":2')), "version 2 of the format: upgrade"],
  ])
    expect(() => read(damaged.join("\n"))).toThrow(message);
  const saved = `\uFEFF${lines.join("\r\n")}\r\n\r\n`;
  expect([read(saved), readRecording(Buffer.from(saved, "utf16le"), "")]).toEqual([read(exported), read(exported)]);
  expect(await replay(lines.slice(0, 9).join("\n"))).toMatchObject({
    exitCode: 5,
    stderr: expect.stringContaining("line 9"),
  });
});
