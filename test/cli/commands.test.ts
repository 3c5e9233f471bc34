import { createServer } from "node:http";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { holdpoint, printed } from "../support/cli";
import { startHoldpoint } from "../support/holdpoint";
import { holdpointHere } from "../support/in-process";
import { listen } from "../support/listen";
import { temporaryFolder, testEnvironment } from "../support/machine";
import { call, finish, held, plan, startModelServer, write } from "../support/model-server";
import { createRepository } from "../support/repository";
import { NOTES, writing } from "../support/scripts";

const TASK = ["run", "Update the notes", "--refactor", "--no-sandbox"];

let model;
beforeAll(async () => (model = await startModelServer()));
afterAll(() => model.close());

function terminal() {
  const env = testEnvironment(model.env);
  const repository = createRepository(NOTES);
  const run = (...args) => holdpointHere(args, env, { cwd: repository.path });
  const json = async (...args) => {
    const { exitCode, stdout } = await run(...args, "--json");
    return [exitCode, JSON.parse(stdout)];
  };
  return { env, repository, run, json };
}

const serveFor = ({ env }) => startHoldpoint({ bare: true, files: NOTES, env: () => env, parts: cheapParts() });

describe.each(["with a server", "with no server"])("%s", (mode) => {
  let cli, server;
  beforeAll(async () => {
    cli = terminal();
    if (mode === "with a server") server = await serveFor(cli);
  });
  afterAll(() => server?.close());

  test("a run is revised, resumed and approved, with the exit code of each state", async () => {
    model.play(
      ...writing({ "notes.txt": "two\n" }),
      call("ask_human", { question: "Which word?" }),
      write("notes.txt", "three\n"),
      finish(),
    );

    const [waiting, first] = await cli.json(...TASK);
    expect([waiting, first]).toEqual([
      3,
      {
        id: expect.any(String),
        kind: "task",
        goal: "Update the notes",
        scripted: false,
        pullRequest: null,
        answer: null,
        agent: "builtin",
        status: "waiting_approval",
        phase: "commit",
        steps: 3,
        attempts: 1,
        stop: null,
        checkpoint: { id: expect.any(String), kind: "merge" },
        usage: { inputTokens: 3000, cachedInputTokens: 0, outputTokens: 300, costUsd: null, complete: true },
        verdict: expect.objectContaining({ passed: true, files: [{ path: "notes.txt", added: 1, removed: 1 }] }),
        merged: null,
        delivered: null,
        undone: null,
      },
    ]);
    expect(await cli.json("revise", first.checkpoint.id, "--note", "Another word.")).toMatchObject([
      4,
      { stop: { reason: "question", message: "Which word?" } },
    ]);
    const resumed = await cli.run("resume", first.id, "--note", "Three.");
    expect(resumed).toMatchObject({ exitCode: 3, stderr: expect.stringContaining("write_file notes.txt") });
    expect(await cli.json("approve", first.checkpoint.id)).toEqual([
      5,
      { error: { code: "conflict", message: expect.stringContaining("is not open") } },
    ]);

    expect((await cli.run("show", first.id, "--diff")).stdout).toContain("\n-one\n+three");
    const [approved, done] = await cli.json("approve", /holdpoint approve (\S+)/.exec(resumed.stdout)[1]);

    expect([approved, done.merged]).toEqual([0, { commit: cli.repository.head(), branch: "main" }]);
    expect(cli.repository.read("notes.txt")).toBe("three\n");
    expect(await cli.json("show", first.id)).toEqual([0, done]);
    expect(await cli.json("list")).toEqual([0, [done]]);
  });

  test("rejecting exits with 1, and cancelling with 0", async () => {
    model.play(plan(), plan());
    const [[, one], [, other]] = [await cli.json(...TASK, "--review-plan"), await cli.json(...TASK, "--review-plan")];

    expect(await cli.json("reject", one.checkpoint.id)).toMatchObject([1, { status: "failed" }]);
    expect(await cli.json("cancel", other.id)).toMatchObject([0, { status: "cancelled" }]);
  });
});

test("another terminal can reach a run that a command is working on, and Ctrl-C leaves it resumable", async () => {
  const { env, json, repository } = terminal();
  const pause = held();
  model.play(plan("notes.txt"), write("notes.txt", "two\n"), pause.reply, finish());
  const working = holdpoint([...TASK, "--yes"], env, { cwd: repository.path });
  const [, id] = await printed(working, "stderr", /Run (\w+) will/);
  await pause.reached;
  expect(await json("show", id)).toMatchObject([0, { status: "working" }]);

  working.kill("SIGINT");

  expect(await working).toMatchObject({ exitCode: 130, stderr: expect.stringContaining(`holdpoint resume ${id}`) });
  expect(await json("resume", id)).toMatchObject([0, { status: "done", steps: 3 }]);
  expect(repository.read("notes.txt")).toBe("two\n");
});

test("a change of many files is merged only with --acknowledge", async () => {
  const cli = terminal();
  const { json } = cli;
  const server = await serveFor(cli);
  onTestFinished(() => server.close());
  model.play(...writing(Object.fromEntries([..."abcdef"].map((name) => [`${name}.txt`, name]))));
  const [, { checkpoint }] = await json(...TASK, "--yes");

  expect(await json("approve", checkpoint.id)).toMatchObject([
    5,
    { error: { message: expect.stringContaining("2 batches") } },
  ]);
  expect(await json("approve", checkpoint.id, "--acknowledge")).toMatchObject([0, { status: "done" }]);
});

describe("bad input gets one sentence", () => {
  let cli;
  beforeAll(() => (cli = terminal()));
  const oneLine = (exitCode, words) => ({
    exitCode,
    stdout: "",
    stderr: expect.stringMatching(new RegExp(`^[^\\n]*${words}[^\\n]*$`)),
  });

  test.each([
    ["no repository", () => [...TASK, "--repo", temporaryFolder()], 5, "is not a git repository: run"],
    ["no commits", () => [...TASK, "--repo", createRepository().path], 5, "has no commits yet: make"],
    ["an unknown branch", () => [...TASK, "--target", "mian"], 5, 'has no branch "mian": choose one of main'],
    ["an empty goal", () => ["run", " ", "--refactor"], 2, "The goal is empty: say"],
    ["two things that count as done", () => [...TASK, "--expect", "x"], 2, "Say what counts as done"],
    ["a limit of 0", () => [...TASK, "--max-cost", "0"], 2, "must be above 0"],
    ["a model with no provider", () => [...TASK, "--model", "gpt-5"], 2, "is not a model name: write"],
    ["a provider with no key", () => [...TASK, "--model", "openai:gpt-5"], 5, "no key for OpenAI: add"],
    ["an unknown run", () => ["show", "nosuchrun"], 5, "There is no run nosuchrun"],
    ["a mistyped command", () => ["aprove", "x"], 2, "Did you mean approve"],
  ])("%s", async (_, args, exitCode, words) => {
    expect(await cli.run(...args())).toMatchObject(oneLine(exitCode, words));
  });

  test("no model", async () => {
    expect(await holdpointHere(TASK, testEnvironment(), { cwd: cli.repository.path })).toMatchObject(
      oneLine(5, "No model is chosen: pick"),
    );
  });

  test("a busy port", async () => {
    const squatter = await listen(createServer());
    onTestFinished(() => squatter.close());
    expect(await holdpoint(["--port", String(squatter.port)], cli.env)).toMatchObject(
      oneLine(5, "is in use: stop what holds it"),
    );
  });
});
