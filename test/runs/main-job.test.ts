import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { startHoldpoint } from "../support/holdpoint";
import { ON_POSTGRES } from "../support/machine";
import { call, command, edit, finish, held, plan, write } from "../support/model-server";
import { addDouble, GOOD, MATH } from "../support/scripts";

let app;
beforeAll(async () => (app = await startHoldpoint()));
beforeEach(() => app.reset());
afterAll(() => app.close());

test("a model that says all checks pass is sent its type error, and only the mended change is merged", async () => {
  const base = app.repository.head();
  const waiting = await app.run([
    plan(MATH),
    addDouble("string"),
    { text: "All checks pass." },
    edit(MATH, "): string", "): number"),
    finish("Added double."),
  ]);

  const [red] = await app.events(waiting, "gate.finished");
  expect(red.verdict.typeErrors.introduced).toEqual([
    expect.objectContaining({
      file: MATH,
      line: 1,
      code: "TS2322",
      context: "export const double = (n: number): string => n * 2;",
    }),
  ]);
  expect(app.model.prompt(3)).toContain("TS2322");
  expect((await app.events(waiting, "phase.entered")).map(({ phase }) => phase)).toEqual([
    "retrieve",
    "edit",
    "verify",
    "edit",
    "verify",
    "commit",
  ]);
  expect(waiting).toMatchObject({
    status: "waiting_approval",
    attempts: 2,
    steps: 5,
    checkpoint: { kind: "merge" },
    files: [{ path: MATH, added: 2, removed: 0 }],
  });
  expect(waiting.spending.map(({ route, requests }) => [route, requests])).toEqual([
    ["plan", 1],
    ["generate", 2],
    ["fix", 2],
  ]);
  expect(app.repository.head()).toBe(base);

  const done = await app.answer(waiting, "approve");

  expect(done).toMatchObject({ status: "done", merged: { commit: app.repository.head(), branch: "main" } });
  expect(app.repository.git("log", "-1", "--format=%P %T %an%n%B")).toBe(
    `${base} ${waiting.verdict.tree} Test User\nImprove the calculator\n\nAdded double.\n\nHoldpoint-Run: ${done.id}\n` +
      "Holdpoint-Verdict: passed types, tests\nApproved-by: Test User <user@example.com>\n",
  );
  expect(app.repository.git("status", "--porcelain")).toBe("");
});

test("requested changes reach the agent, and the earlier checkpoint is void", async () => {
  const first = await app.run([...GOOD, edit(MATH, "double", "twice"), finish()]);

  const second = await app.answer(first, "revise", { note: "Call it twice." });

  expect(app.model.prompt()).toContain("Call it twice.");
  await expect(app.answer(first, "approve")).rejects.toThrow(`now waits at ${second.checkpoint.id}`);
  await app.answer(second, "approve");
  expect(app.repository.read(MATH)).toContain("twice");
});

test("rejecting or cancelling leaves the repository as it was", async () => {
  const state = () => [
    app.repository.git("for-each-ref"),
    app.repository.git("count-objects"),
    app.repository.git("status", "--porcelain", "--ignored"),
  ];
  const before = state();
  const rejected = await app.answer(await app.run(GOOD), "reject", { note: "Not needed." });

  const pause = held(finish());
  app.model.play(plan(MATH), addDouble("number"), pause.reply);
  const { id } = await app.create();
  await pause.reached;
  const cancelled = await app.api.runs.cancel.mutate({ runId: id });
  pause.release();

  expect(rejected).toMatchObject({ status: "failed", stop: { reason: "rejected" } });
  expect(cancelled.status).toBe("cancelled");
  await expect(app.api.runs.cancel.mutate({ runId: id })).rejects.toThrow("already ended");
  expect(state()).toEqual(before);
});

test("a checkpoint survives a restart, and works once", async () => {
  const waiting = await app.run(GOOD);

  await app.restart();

  expect((await app.settle(waiting)).checkpoint).toEqual(waiting.checkpoint);
  expect((await app.answer(waiting, "approve")).status).toBe("done");
  await expect(app.answer(waiting, "approve")).rejects.toThrow("is not open");
  expect(app.repository.git("rev-list", "--count", "main")).toBe("2");
});

test("an unknown checkpoint is refused, and two people who click at once make one merge", async () => {
  const waiting = await app.run(GOOD);
  for (const checkpointId of ["nonsense", `${waiting.id}-1`, `${waiting.id}-9999`, "abcdefghij-4"]) {
    await expect(app.api.runs.answer.mutate({ checkpointId, decision: "approve" })).rejects.toThrow(
      "There is no checkpoint",
    );
  }

  const clicks = await Promise.allSettled([app.answer(waiting, "approve"), app.answer(waiting, "approve")]);

  expect(clicks.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  expect(await app.events(waiting, "merge.finished")).toHaveLength(1);
  expect(app.repository.git("rev-list", "--count", "main")).toBe("2");
});

test("a command sent twice with one key acts once", async () => {
  app.model.play(...GOOD);
  const [first, again] = [await app.create({ commandKey: "create" }), await app.create({ commandKey: "create" })];
  const waiting = await app.settle(first);

  await app.answer(waiting, "approve", { commandKey: "approve" });

  expect(again.id).toBe(first.id);
  expect((await app.answer(waiting, "approve", { commandKey: "approve" })).status).toBe("done");
});

test("a working run goes on after a restart, from the log alone, and pays for no reply twice", async () => {
  const pause = held(finish());
  app.model.play(
    plan(MATH, "run.sh"),
    addDouble("number"),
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
  expect(app.repository.read(MATH)).toContain("double");
  expect(app.repository.git("ls-tree", "--format=%(objectmode) %(objectsize)", "main", "run.sh")).toBe("100755 3");
});

test("a plan can be reviewed first", async () => {
  const first = await app.run([plan("src/other.ts"), ...GOOD], { reviewPlan: true });
  const second = await app.answer(first, "revise", { note: "Keep it in math.ts." });

  expect(first.checkpoint).toMatchObject({ kind: "plan", plan: { files: ["src/other.ts"] } });
  expect(app.model.prompt()).toContain("Keep it in math.ts.");
  expect((await app.answer(second, "approve")).checkpoint.kind).toBe("merge");
});

test("`yes` merges a small clean change, and never a weakening, which goes back once and must be acknowledged", async () => {
  const suppress = edit(MATH, "export const double", "// @ts-ignore\nexport const double");
  const waiting = await app.run([plan(MATH), addDouble("string"), suppress, finish(), finish()], { yes: true });

  expect(waiting).toMatchObject({
    attempts: 2,
    checkpoint: { kind: "merge" },
    verdict: { findings: [{ kind: "suppression" }] },
  });
  expect(app.model.prompt()).toContain("## What the checks said");
  await expect(app.answer(waiting, "approve")).rejects.toThrow("1 weakening to confirm");
  expect((await app.answer(waiting, "approve", { confirmed: ["finding:0"] })).status).toBe("done");

  await app.reset();
  expect((await app.run(GOOD, { yes: true })).status).toBe("done");
});

test("the same failure leads to a new plan, then to a stop that a person can resume", async () => {
  const stuck = await app.run([plan(MATH), addDouble("string"), finish(), finish(), plan(MATH), finish()]);

  expect(stuck).toMatchObject({ status: "blocked", attempts: 3, stop: { reason: "stuck" } });

  app.model.play(edit(MATH, "): string", "): number"), finish());
  const resumed = await app.resume(stuck, { note: "It returns a number." });

  expect(app.model.prompt()).toContain("It returns a number.");
  expect(resumed.checkpoint.kind).toBe("merge");
});

test("a run stops at its limit on steps, and resuming must raise it", async () => {
  const blocked = await app.run(GOOD, { limits: { maxSteps: 2 } });

  expect(blocked).toMatchObject({ steps: 2, stop: { reason: "budget" } });
  await expect(app.resume(blocked)).rejects.toThrow("Raise that limit");
  expect((await app.resume(blocked, { limits: { maxSteps: 3 } })).checkpoint.kind).toBe("merge");
});

test("the agent's question stops the run, and the answer follows the call's result", async () => {
  const asked = await app.run([call("ask_human", { question: "Which file?" }), ...GOOD]);
  await app.resume(asked, { note: "math.ts" });

  expect(asked.stop).toEqual({ reason: "question", message: "Which file?" });
  expect(app.model.requests[1].messages.slice(-3).map(({ role }) => role)).toEqual(["assistant", "tool", "user"]);
  expect(app.model.prompt(1)).toContain("A person answered: math.ts");
});

test("a file that git ignores is no part of the change, so what needs it fails", async () => {
  app.repository.commit({ ".gitignore": "node_modules/\nsrc/lib/\n" });
  const blocked = await app.run(
    [
      plan(MATH),
      write("src/lib/two.ts", "export const two = 2;\n"),
      edit(MATH, "export function", 'export { two } from "./lib/two.js";\nexport function'),
      finish(),
    ],
    { limits: { maxAttempts: 1 } },
  );

  expect(blocked).toMatchObject({ stop: { reason: "attempts" }, files: [{ path: MATH }], verdict: { passed: false } });
  expect((await app.events(blocked, "note.added"))[0].text).toContain("Git ignores src/lib/two.ts");
});

test("the queue goes by priority, then age, within its limit", async () => {
  await app.limitRuns(1);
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

// A team is refused the example, whose repository is on one machine.
test.skipIf(ON_POSTGRES)("the example errs, mends it and asks for a package, with no model", async () => {
  app.model.play();
  let view = await app.settle(await app.api.runs.tryExample.mutate());
  if (view.checkpoint.kind === "sandbox") view = await app.answer(view, "approve");
  expect(view).toMatchObject({ scripted: true, checkpoint: { kind: "dependency", packages: [{ name: "pretty-ms" }] } });

  view = await app.answer(view, "approve");
  expect((await app.events(view, "gate.finished")).map(({ verdict }) => verdict.typeErrors.introduced.length)).toEqual([
    1, 0,
  ]);
  expect(view.verdict.tests.proven).toEqual([expect.stringContaining("minutes and seconds")]);

  expect((await app.answer(view, "approve")).status).toBe("done");
  expect(app.model.requests).toEqual([]);
});
