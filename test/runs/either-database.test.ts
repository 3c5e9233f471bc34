import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { ON_POSTGRES } from "../support/machine";
import { call, command, finish, held, MODEL_KEY, plan, write } from "../support/model-server";
import { QUICK, STOP, TWO, writing } from "../support/scripts";

// This file also runs on PostgreSQL, where the queue, the settings and the log's writes have code of their own, and
// where the process that answers a person is not the one that works on the run.

let app, repository;
beforeAll(async () => {
  ({ repository } = app = await startHoldpoint({ files: QUICK, parts: cheapParts() }));
  await app.limitRuns(1);
});
beforeEach(() => app.reset());
afterAll(() => app.close());

test("a checkpoint survives a restart and works once, even if two people click at once", async () => {
  const waiting = await app.run(TWO);

  await app.restart();

  expect((await app.settle(waiting)).checkpoint).toEqual(waiting.checkpoint);
  for (const checkpointId of ["nonsense", `${waiting.id}-1`, `${waiting.id}-9999`, "abcdefghij-4"]) {
    await expect(app.api.runs.answer.mutate({ checkpointId, decision: "approve" })).rejects.toThrow(
      "There is no checkpoint",
    );
  }
  const clicks = await Promise.allSettled([app.answer(waiting, "approve"), app.answer(waiting, "approve")]);
  expect(clicks.map(({ status, value }) => value?.status ?? status).sort()).toEqual(["done", "rejected"]);
  await expect(app.answer(waiting, "approve")).rejects.toThrow("is not open");
  expect(await app.events(waiting, "merge.finished")).toHaveLength(1);
  expect(repository.git("rev-list", "--count", "main")).toBe("2");
});

test("a command sent twice with one key acts once", async () => {
  app.model.play(...TWO);
  const [first, again] = [await app.create({ commandKey: "create" }), await app.create({ commandKey: "create" })];
  const waiting = await app.settle(first);

  await app.answer(waiting, "approve", { commandKey: "approve" });

  expect(again.id).toBe(first.id);
  expect((await app.answer(waiting, "approve", { commandKey: "approve" })).status).toBe("done");
});

test("a working run goes on after a restart, from the log alone, and pays for no reply twice", async () => {
  const pause = held(finish());
  app.model.play(
    plan("notes.txt", "run.sh"),
    write("notes.txt", "two\n"),
    command("printf '\\351\\r\\n' > run.sh && node -e \"fs.chmodSync('run.sh', 0o755)\""),
    pause.reply,
    finish(),
  );
  const run = await app.create();
  await pause.reached;

  await app.restart(() => rmSync(join(app.home, "projects"), { recursive: true }));
  const done = await app.answer(await app.settle(run), "approve");

  expect(done).toMatchObject({ status: "done", steps: 4 });
  expect(app.model.requests).toHaveLength(5);
  expect(app.model.requests[4]).toEqual(app.model.requests[3]);
  expect(app.repository.read("notes.txt")).toBe("two\n");
  expect(app.repository.git("ls-tree", "--format=%(objectmode) %(objectsize)", "main", "run.sh")).toBe("100755 3");
});

test("the queue goes by priority, then age, within its limit", async () => {
  const question = call("ask_human", { question: "Go on?" });
  const pause = held(question);
  app.model.play(pause.reply, question, question, question);
  const runs = [await app.create({ goal: "first" })];
  await pause.reached;
  for (const [goal, priority] of [
    ["old", 0],
    ["young", 0],
    ["urgent", 5],
  ])
    runs.push(await app.create({ goal, priority }));

  expect(await app.api.runs.list.query({ statuses: ["queued"] })).toHaveLength(3);
  pause.release();
  for (const run of runs) await app.settle(run);

  expect(runs.map((_, index) => /## Goal\n(\w+)/.exec(app.model.prompt(index))[1])).toEqual([
    "first",
    "urgent",
    "old",
    "young",
  ]);
});

test("at 40 cents a call, a cap of a dollar holds across a restart", async () => {
  await app.api.settings.save.mutate({ prices: { "compatible:dear": { input: 400, cachedInput: 0, output: 0 } } });
  const second = held(STOP);
  app.model.play(plan("notes.txt"), second.reply, write("notes.txt", "two\n"), finish());
  const created = await app.create({ model: "compatible:dear", limits: { maxCost: 1 } });
  await second.reached;

  await app.restart();
  const blocked = await app.settle(created);

  expect(blocked).toMatchObject({ stop: { reason: "budget" }, steps: 2, usage: { costUsd: 0.8 } });
  expect(app.model.requests).toHaveLength(3);
});

test("a conflict goes back to the agent, its answer needs a new approval, and a person's commit message outlasts it", async () => {
  const waiting = await app.run([...TWO, write("notes.txt", "both\n"), finish()]);
  const tip = repository.commit({ "notes.txt": "theirs\n" });

  const again = await app.answer(waiting, "approve", { message: "In my own words" });

  expect(app.model.prompt(3)).toMatch(/<<<<<<<.*conflict markers in:\n- notes\.txt/s);
  expect([again.checkpoint.kind, repository.head()]).toEqual(["merge", tip]);
  await app.answer(again, "approve");
  expect(repository.read("notes.txt")).toBe("both\n");
  expect(repository.git("log", "-1", "--format=%s")).toBe("In my own words");
});

test("a rewind brings back its attempt's summary, and is no attempt of the agent's", async () => {
  const third = held();
  const first = await app.run([
    ...writing({ "notes.txt": "two\n" }, "Say two."),
    write("notes.txt", "three\n"),
    finish("Say three."),
    third.reply,
  ]);
  const second = await app.answer(first, "revise", { note: "Three." });
  await app.api.runs.answer.mutate({ checkpointId: second.checkpoint.id, decision: "revise", note: "Four." });
  await third.reached;

  const rewound = await app.settle(await app.api.changes.rewind.mutate({ runId: first.id, attempt: 1 }));

  expect(rewound.checkpoint).toMatchObject({ tree: first.verdict.tree, message: "Improve the calculator\n\nSay two." });
  expect(rewound.results.map(({ attempt }) => attempt)).toEqual([1, 2]);
});

test("no key is anywhere in the data folder but its own file", async () => {
  await app.api.settings.saveKey.mutate({ provider: "compatible", key: MODEL_KEY });
  await app.run([STOP]);

  const files = readdirSync(app.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const holders = files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(MODEL_KEY));

  // A team keeps its keys in the database.
  expect(holders.map(({ name }) => name)).toEqual(ON_POSTGRES ? [] : ["keys.json"]);
});
