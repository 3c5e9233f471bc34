import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { call, finish, held, plan, write } from "../support/model-server";
import { QUICK, writing } from "../support/scripts";

const CHANGE = { "notes.txt": "two\n" };

let app, repository;
beforeAll(async () => ({ repository } = app = await startHoldpoint({ files: QUICK, parts: cheapParts() })));
beforeEach(() => app.reset());
afterAll(() => app.close());

test("a run that a person has taken over doesn't merge by itself", async () => {
  const finishing = held(finish());
  app.model.play(plan("notes.txt"), write("notes.txt", "two\n"), finishing.reply);
  const run = await app.create({ yes: true });
  await finishing.reached;

  await app.api.changes.takeOver.mutate({ runId: run.id });
  finishing.release();

  expect((await app.settle(run)).checkpoint.kind).toBe("merge");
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

test("a wrong model can be replaced when the run is resumed", async () => {
  const blocked = await app.run([{ status: 404 }, ...writing(CHANGE)], { model: "compatible:mistyped" });

  const waiting = await app.resume(blocked, { model: "compatible:right" });

  expect([blocked.stop.reason, waiting.checkpoint.kind]).toEqual(["provider", "merge"]);
  expect(app.model.requests.at(-1).model).toBe("right");
});

test("a rewind brings back its attempt's summary, and is no attempt of the agent's", async () => {
  const third = held();
  const first = await app.run([
    ...writing(CHANGE, "Say two."),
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

test("a person's commit message outlasts a conflict", async () => {
  const waiting = await app.run([...writing(CHANGE), write("notes.txt", "both\n"), finish()]);
  repository.commit({ "notes.txt": "theirs\n" });

  await app.answer(await app.answer(waiting, "approve", { message: "In my own words" }), "approve");

  expect(repository.git("log", "-1", "--format=%s")).toBe("In my own words");
});

test("a run that was rebased onto a broken target goes on once the target is mended", async () => {
  const waiting = await app.run(writing(CHANGE));
  repository.commit({ "holdpoint.json": "{ broken" });
  const blocked = await app.answer(waiting, "approve");
  expect(blocked.stop.reason).toBe("environment");
  await expect(app.resume(blocked, { note: "Go on." })).rejects.toThrow("resume it without one");

  repository.commit({ "holdpoint.json": null });

  expect((await app.resume(blocked)).status).toBe("done");
});

test("a change that the target already has ends the run, and asks nothing more of the model", async () => {
  const waiting = await app.run(writing(CHANGE));
  repository.commit(CHANGE);

  expect((await app.answer(waiting, "approve")).stop.message).toBe("main already has this change.");
  expect(app.model.requests).toHaveLength(3);
});

test("work can be handed back while its merge is blocked", async () => {
  const waiting = await app.run(writing(CHANGE));
  repository.write({ "notes.txt": "mine\n" });
  expect((await app.answer(waiting, "approve")).stop.reason).toBe("merge");
  await app.api.changes.takeOver.mutate({ runId: waiting.id });

  const again = await app.settle(await app.api.changes.handBack.mutate({ runId: waiting.id }));

  expect(again.checkpoint.kind).toBe("merge");
});
