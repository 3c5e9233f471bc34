import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { call, finish, held, plan, write } from "../support/model-server";
import { QUICK, STOP, TWO, writing } from "../support/scripts";

const faultIn = async (read) => (await read("notes.txt")) === "wrong\n" && "The notes are wrong.";

let app, repository;
beforeAll(async () => ({ repository } = app = await startHoldpoint({ files: QUICK, parts: cheapParts(faultIn) })));
beforeEach(() => app.reset());
afterAll(() => app.close());

test("requested changes reach the agent, and the earlier checkpoint is void", async () => {
  const first = await app.run([...TWO, write("notes.txt", "twice\n"), finish()]);

  const second = await app.answer(first, "revise", { note: "Call it twice." });

  expect(app.model.prompt()).toContain("Call it twice.");
  await expect(app.answer(first, "approve")).rejects.toThrow(`now waits at ${second.checkpoint.id}`);
  await app.answer(second, "approve");
  expect(repository.read("notes.txt")).toContain("twice");
});

test("rejecting or cancelling leaves the repository as it was", async () => {
  const state = () => [
    repository.git("for-each-ref"),
    repository.git("count-objects"),
    repository.git("status", "--porcelain", "--ignored"),
  ];
  const before = state();
  const rejected = await app.answer(await app.run(TWO), "reject", { note: "Not needed." });

  const pause = held(finish());
  app.model.play(plan("notes.txt"), write("notes.txt", "two\n"), pause.reply);
  const { id } = await app.create();
  await pause.reached;
  const cancelled = await app.api.runs.cancel.mutate({ runId: id });
  pause.release();

  expect(rejected).toMatchObject({ status: "failed", stop: { reason: "rejected" } });
  expect(cancelled.status).toBe("cancelled");
  await expect(app.api.runs.cancel.mutate({ runId: id })).rejects.toThrow("already ended");
  expect(state()).toEqual(before);
});

test("a plan can be reviewed first", async () => {
  const first = await app.run([plan("other.txt"), ...TWO], { reviewPlan: true });
  const second = await app.answer(first, "revise", { note: "Keep it in notes.txt." });

  expect(first.checkpoint).toMatchObject({ kind: "plan", plan: { files: ["other.txt"] } });
  expect(app.model.prompt()).toContain("Keep it in notes.txt.");
  expect((await app.answer(second, "approve")).checkpoint.kind).toBe("merge");
});

test("the same failure leads to a new plan, then to a stop that a person can resume", async () => {
  const stuck = await app.run([...writing({ "notes.txt": "wrong\n" }), finish(), plan("notes.txt"), finish()]);

  expect(stuck).toMatchObject({ status: "blocked", attempts: 3, stop: { reason: "stuck" } });

  app.model.play(write("notes.txt", "two\n"), finish());
  const resumed = await app.resume(stuck, { note: "It should say two." });

  expect(app.model.prompt()).toContain("It should say two.");
  expect(resumed.checkpoint.kind).toBe("merge");
});

test("the agent's question stops the run, and the answer follows the call's result", async () => {
  const asked = await app.run([call("ask_human", { question: "Which file?" }), STOP]);
  await app.resume(asked, { note: "notes.txt" });

  expect(asked.stop).toEqual({ reason: "question", message: "Which file?" });
  expect(app.model.requests[1].messages.slice(-3).map(({ role }) => role)).toEqual(["assistant", "tool", "user"]);
  expect(app.model.prompt(1)).toContain("A person answered: notes.txt");
});

test("an answer is read even if the agent finished in the same breath as it asked", async () => {
  const asksAndFinishes = { calls: [...call("ask_human", { question: "Two?" }).calls, ...finish().calls] };
  const script = [
    plan("notes.txt"),
    write("notes.txt", "two\n"),
    asksAndFinishes,
    write("notes.txt", "three\n"),
    finish(),
  ];

  await app.resume(await app.run(script, { yes: true }), { note: "No, three." });

  expect(app.model.prompt(3)).toContain("No, three.");
  expect(repository.read("notes.txt")).toBe("three\n");
});

test("a run that a person has taken over doesn't merge by itself", async () => {
  const finishing = held(finish());
  app.model.play(...TWO.with(-1, finishing.reply));
  const run = await app.create({ yes: true });
  await finishing.reached;

  await app.api.changes.takeOver.mutate({ runId: run.id });
  finishing.release();

  expect((await app.settle(run)).checkpoint.kind).toBe("merge");
});

test("a wrong model can be replaced when the run is resumed", async () => {
  const blocked = await app.run([{ status: 404 }, ...TWO], { model: "compatible:mistyped" });

  const waiting = await app.resume(blocked, { model: "compatible:right" });

  expect([blocked.stop.reason, waiting.checkpoint.kind]).toEqual(["provider", "merge"]);
  expect(app.model.requests.at(-1).model).toBe("right");
});

test("a run that was rebased onto a broken target goes on once the target is mended", async () => {
  const waiting = await app.run(TWO);
  repository.commit({ "holdpoint.json": "{ broken" });
  const blocked = await app.answer(waiting, "approve");
  expect(blocked.stop.reason).toBe("environment");
  await expect(app.resume(blocked, { note: "Go on." })).rejects.toThrow("resume it without one");

  repository.commit({ "holdpoint.json": null });

  expect((await app.resume(blocked)).status).toBe("done");
});

test("a change that the target already has ends the run, and asks nothing more of the model", async () => {
  const waiting = await app.run(TWO);
  repository.commit({ "notes.txt": "two\n" });

  expect((await app.answer(waiting, "approve")).stop.message).toBe("main already has this change.");
  expect(app.model.requests).toHaveLength(3);
});

test("work can be handed back while its merge is blocked", async () => {
  const waiting = await app.run(TWO);
  repository.write({ "notes.txt": "mine\n" });
  expect((await app.answer(waiting, "approve")).stop.reason).toBe("merge");
  await app.api.changes.takeOver.mutate({ runId: waiting.id });

  const again = await app.settle(await app.api.changes.handBack.mutate({ runId: waiting.id }));

  expect(again.checkpoint.kind).toBe("merge");
});
