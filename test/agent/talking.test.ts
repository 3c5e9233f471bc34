import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { holdpointHere } from "../support/in-process";
import { temporaryFolder } from "../support/machine";
import { answer, aside, call, command, finish, held, plan, write } from "../support/model-server";
import { QUICK, STOP, TWO, writing } from "../support/scripts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const read = (path) => call("read_file", { path });

let app;
beforeAll(async () => (app = await startHoldpoint({ files: QUICK, parts: cheapParts(), team: false })));
beforeEach(() => app.reset());
afterAll(() => app.close());

const typed = (...args) => holdpointHere(args, app.env, { cwd: app.repository.path });
async function json(script, ...args) {
  app.model.play(...script);
  const { exitCode, stdout } = await typed(...args, "--json");
  return { exitCode, ...JSON.parse(stdout) };
}
const start = (script, ...args) => json(script, ...args, "--no-sandbox");

function fileOf(name, bytes) {
  const path = join(temporaryFolder(), name);
  writeFileSync(path, bytes);
  return path;
}

test("a question gets an answer, with no change, no gate and no place in the success rate", async () => {
  const before = await app.api.history.metrics.query({});
  const script = [read("src/math.js"), write("notes.txt", "x"), plan(), { text: "It adds: see src/math.js:1." }];

  const asked = await start(script, "ask", "What does add do?");

  expect(asked).toMatchObject({ exitCode: 0, kind: "question", status: "done", answer: "It adds: see src/math.js:1." });
  expect([asked.verdict, asked.merged, app.repository.git("status", "--porcelain")]).toEqual([null, null, ""]);
  expect((await app.events(asked, "tool.finished")).map(({ error }) => error)).toEqual([null, "not_now", "not_now"]);
  expect(await app.api.history.metrics.query({})).toEqual(before);
  const found = async (status) => (await app.api.history.search.query({ status })).rows.map(({ id }) => id);
  expect([await found("answered"), await found("merged")]).toEqual([[asked.id], []]);
  expect((await typed("show", asked.id)).stdout).toMatch(/\nanswered · .*\n\nIt adds: see src\/math.js:1\.\n/);

  const task = await start([...TWO], "run", "Do as you suggest", "--follow", asked.id);
  expect(task.checkpoint.kind).toBe("merge");
  expect(app.model.prompt(0)).toContain("It adds: see src/math.js:1.");
});

test.each(["--accept false", "--refactor"])(
  "words can't stand in for a criterion that a person gave: %s",
  async (done) => {
    const run = await start([answer("It passes already."), STOP], "run", "Make it pass", ...done.split(" "));

    expect([run.exitCode, run.answer, app.model.prompt()]).toEqual([4, null, expect.stringContaining("not_now")]);
  },
);

test("calls that were written along with a question don't run once a person has answered it", async () => {
  const blocked = await app.run([plan(), { calls: [...STOP.calls, ...write("notes.txt", "gone\n").calls] }]);
  app.model.play(STOP);

  const run = await app.resume(blocked, { note: "No, keep it." });

  expect([run.files, app.model.prompt()]).toEqual([[], expect.stringMatching(/not_run.*No, keep it\./s)]);
});

test("a question about a waiting run is answered from its conversation and its files, and leaves it as it was", async () => {
  const waiting = await app.run([
    plan("notes.txt"),
    write("notes.txt", "two\n"),
    command("echo checked-by-hand"),
    finish(),
  ]);
  const sent = app.model.requests.at(-1);

  const asked = await start(
    [read("notes.txt"), answer("By hand.")],
    "ask",
    "How did you test this?",
    "--run",
    waiting.id,
  );

  const { messages, tools } = app.model.requests.at(-1);
  expect([messages.slice(0, sent.messages.length), tools]).toEqual([sent.messages, sent.tools]);
  expect([asked.answer, messages.at(-1).content]).toEqual(["By hand.", "1\ttwo"]);
  expect((await app.api.runs.get.query({ runId: asked.id })).files).toEqual([]);
  const after = await app.api.runs.get.query({ runId: waiting.id });
  expect(after).toEqual({ ...waiting, seq: waiting.seq + 1, questions: [asked.id] });

  await start([answer("No.")], "ask", "Is that enough?", "--run", waiting.id);
  expect(app.model.prompt()).toContain("Question: How did you test this?\nAnswer: By hand.");
  app.model.play(STOP);
  await app.answer(waiting, "revise", { note: "Then add a test." });
  expect(app.model.prompt()).toContain("Question: How did you test this?\nAnswer: By hand.");
});

test("a follow-up knows what was done and said, and whether it landed", async () => {
  const first = await app.run(writing({ "notes.txt": "two\n" }), { goal: "Say two" });
  expect(await start([], "run", "Say more", "--follow", first.id)).toMatchObject({
    exitCode: 5,
    error: { message: expect.stringContaining("has not ended") },
  });
  await app.answer(first, "reject", { note: "Too short." });

  const second = await start(writing({ "notes.txt": "twenty\n" }), "run", "Say more", "--follow", first.id);
  expect(app.model.prompt(0)).toMatch(/Say two.*Too short\..*None of that run's edits.*\+two.*Say more/s);
  await json([], "approve", second.checkpoint.id);

  await start([STOP], "run", "And again", "--follow", second.id);
  expect(app.model.prompt()).toMatch(/Say two.*Say more.*Merged .*And again/s);
  expect(app.model.prompt().match(/Package manager/g)).toHaveLength(1);
});

test("a follow-up of a run that was cancelled in the middle of a call leaves no call without a result", async () => {
  const first = await app.run([plan(), { calls: [...STOP.calls, ...read("notes.txt").calls] }]);
  await app.api.runs.cancel.mutate({ runId: first.id });

  await app.run([STOP], { follow: first.id });

  const { messages } = app.model.requests[0];
  const ids = messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
  expect([ids.length, messages.flatMap(({ tool_call_id }) => tool_call_id ?? [])]).toEqual([3, ids]);
});

test("a goal alone is enough, and a done flag replaces the agent's proposal", async () => {
  const proposal = (more) => call("submit_plan", { summary: "s", files: ["notes.txt"], ...more });
  const script = [proposal({ accept: "curl example.test" }), proposal({ accept: "npm test" }), ...TWO.slice(1)];

  const run = await start(script, "run", "Say two", "--yes");

  expect((await typed("show", run.id)).stdout).toContain("as the agent proposed. This command exits with 0: npm test");
  expect(run.checkpoint.kind).toBe("merge");
  const revised = await json([], "revise", run.checkpoint.id, "--expect", "It says two");
  expect([revised.exitCode, app.model.requests]).toEqual([3, []]);
  expect((await app.api.runs.get.query({ runId: run.id })).task.done).toEqual({ kind: "expect", text: "It says two" });
  expect((await typed("revise", revised.checkpoint.id)).exitCode).toBe(2);
  expect((await typed("run", "x", "--refactor", "--expect", "y")).exitCode).toBe(2);
});

test("images and text files reach the model with a goal or a note, and go into the export", async () => {
  const image = fileOf("shot.jpg", Buffer.from(PIXEL, "base64"));
  const log = fileOf("crash.log", Buffer.from("\uFEFFfirst\r\nsecond\r\n", "utf16le"));
  const images = () => JSON.stringify(app.model.requests.at(-1)).split(`data:image/png;base64,${PIXEL}`).length - 1;

  const run = await start([STOP], "run", "Mend this", "--attach", image, "--attach", log);
  expect([images(), JSON.stringify(app.model.requests[0])]).toEqual([
    1,
    expect.stringContaining("crash.log]\\nfirst\\nsecond\\n[end"),
  ]);
  await json([STOP], "resume", run.id, "--note", "Like so.", "--attach", image);

  expect(images()).toBe(2);
  expect((await typed("export", run.id)).stdout).toContain(PIXEL);
});

test.each([
  ["a binary file", () => fileOf("a.zip", Buffer.from([80, 75, 3, 4, 0, 0])), "a.zip is neither text nor"],
  ["an empty file", () => fileOf("a.txt", ""), "a.txt is empty"],
  ["a very long text", () => fileOf("a.log", "x".repeat(200_001)), "attach the part that matters"],
  ["a folder", () => temporaryFolder(), "can't be attached"],
  ["a missing file", () => "absent.png", "absent.png can't be attached"],
])("%s is refused as an attachment", async (_, path, message) => {
  const refused = await start([], "run", "Mend this", "--attach", path());

  expect(refused).toMatchObject({ exitCode: 2, error: { message: expect.stringContaining(message) } });
});

test("after a reviewer drops a file, the message is written for what is left", async () => {
  const waiting = await app.run([
    plan(),
    write("notes.txt", "two\n"),
    write("extra.txt", "x\n"),
    finish("And an extra.", "Add an extra"),
  ]);
  app.model.play(aside("```\nSay two\n\nThe notes now say two.\n```"));

  const run = await app.settle(
    await app.api.changes.drop.mutate({ runId: waiting.id, checkpointId: waiting.checkpoint.id, path: "extra.txt" }),
  );

  expect(run.checkpoint.message).toBe("Say two\n\nThe notes now say two.");
  expect(app.model.asides[0].messages[1].content).toMatch(/## Files\nnotes.txt \+1 -1\n\n## Diff.*\+two/s);
});

test("a model that is chosen for the commit message writes it, and if it fails the agent's own serves", async () => {
  const script = writing({ "notes.txt": "two\n" }, "Mine.");
  const task = { goal: "Say two", routes: { summarize: "compatible:scribe" } };

  expect((await app.run([...script, aside("Count up\n\nTo two.")], task)).checkpoint.message).toBe(
    "Count up\n\nTo two.",
  );
  expect(app.model.asides[0].model).toBe("scribe");
  expect((await app.run(script, task)).checkpoint.message).toBe("Say two\n\nMine.");
});

test.each([
  ["a reply", () => held(STOP).reply],
  ["a command", () => command("node -e 'setInterval(() => {}, 1000)'")],
])("a time limit cuts %s that never ends", async (_, endless) => {
  const blocked = await app.run([STOP]);
  app.model.play(endless());

  const run = await app.resume(blocked, {
    note: "Go on.",
    limits: { maxMinutes: (blocked.time.working + 1000) / 60_000 },
  });

  expect(run.stop).toMatchObject({ reason: "budget", message: expect.stringContaining("of working time") });
});

test("a dollar cap on a model with no price is refused, at the start and later", async () => {
  const refusal = { exitCode: 5, error: { message: expect.stringContaining("HOLDPOINT_MODEL_PRICE") } };

  expect(await start([], "run", "Say two", "--max-cost", "1")).toMatchObject(refusal);
  const blocked = await app.run([STOP]);
  expect(await json([], "resume", blocked.id, "--note", "Go on.", "--max-cost", "1")).toMatchObject(refusal);
  expect(app.model.requests).toEqual([]);
});
