import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { useRealGate } from "../support/in-process";
import { call, command, finish, plan } from "../support/model-server";
import { QUICK, writing } from "../support/scripts";

const CHANGE = { "notes.txt": "two\n", "docs/new.txt": "new\n" };

let app, repository;
beforeAll(
  async () =>
    ({ repository } = app = await startHoldpoint({ files: { ...QUICK, "other.txt": "other\n" }, parts: cheapParts() })),
);
beforeEach(() => app.reset());
afterAll(() => app.close());

test("work in the way blocks the merge by name, and the approval is kept", async () => {
  const base = repository.head();
  const waiting = await app.run(writing(CHANGE));
  repository.write({ "notes.txt": "mine\n" });

  const blocked = await app.answer(waiting, "approve");

  expect(blocked.stop).toEqual({
    reason: "merge",
    message: expect.stringContaining("work on notes.txt is in the way"),
  });
  expect([repository.head(), repository.read("notes.txt")]).toEqual([base, "mine\n"]);
  repository.git("stash", "--all");
  expect((await app.resume(blocked)).status).toBe("done");
});

test("a target that has moved is rebased onto and gated again, under the same approval", async () => {
  const waiting = await app.run(writing(CHANGE));
  const tip = repository.commit({ "other.txt": "later\n" });

  const done = await app.answer(waiting, "approve");

  expect(done).toMatchObject({ status: "done", verdict: { base: tip, tree: repository.head("HEAD^{tree}") } });
  expect([repository.head("HEAD~1"), repository.read("other.txt")]).toEqual([tip, "later\n"]);
});

test("a deletion that conflicts is settled on purpose: finishing is not enough", async () => {
  const keep = call("settle_conflict", { path: "other.txt", keep: "change" });
  const script = [plan("other.txt"), command("rm other.txt"), finish(), finish(), keep, command("ls *.txt"), finish()];
  const waiting = await app.run(script);
  repository.commit({ "other.txt": "edited\n" });

  const again = await app.answer(waiting, "approve");

  for (const request of [3, 4])
    expect(app.model.prompt(request)).toContain("deletes other.txt, which main has changed");
  expect((await app.events(again, "tool.finished")).at(-2).output).toMatch(/^(?!.*other\.txt).*notes\.txt/s);
  expect(again.conflicts).toMatchObject([{ outcome: "The change's side was kept." }]);
  await app.answer(again, "approve");
  expect(repository.git("show", "--name-status", "--format=")).toBe("D\tother.txt");
});

test("of two runs that pass alone and break together, the second is gated on the first and doesn't land", async () => {
  useRealGate(app);
  const check = 'import assert from "node:assert";\nimport fs from "node:fs";\nimport test from "node:test";\n';
  const pinned = `${check}test("notes", () => assert.equal(fs.readFileSync("notes.txt", "utf8"), "one\\n"));\n`;
  const first = await app.run(writing({ "test/notes.test.js": pinned }));
  const second = await app.run(writing(CHANGE), { limits: { maxAttempts: 1 } });
  expect([first.verdict.passed, second.verdict.passed]).toEqual([true, true]);

  const { merged } = await app.answer(first, "approve");
  const after = await app.answer(second, "approve");

  const failed = [{ name: "notes" }];
  expect(after).toMatchObject({
    status: "blocked",
    verdict: { passed: false, base: merged.commit, tests: { failed } },
  });
  expect(repository.head()).toBe(merged.commit);
});

test("a verdict holds only for the checks that it was made with, up to the moment of landing", async () => {
  useRealGate(app);
  const save = (profile) => app.api.projects.update.mutate({ projectId: app.project.id, settings: { profile } });
  onTestFinished(() => save({}));
  const base = repository.head();
  const waiting = await app.run(writing(CHANGE), { limits: { maxAttempts: 1 } });
  const whyOutdated = () => app.api.runs.whyOutdated.query({ runId: waiting.id });
  await save({ network: false, setUp: [] });
  expect(await whyOutdated()).toBeNull();

  await save({ checks: { notes: "test -f notes.txt" } });
  expect(await whyOutdated()).toContain("the check notes");
  repository.write({ "notes.txt": "mine\n" });
  const blocked = await app.answer(waiting, "approve");
  expect(blocked).toMatchObject({
    stop: { reason: "merge" },
    checkedAgain: expect.stringContaining("the check notes"),
  });
  expect(blocked.verdict.checks.at(-1)).toMatchObject({ name: "notes", outcome: "passed" });

  await save({ checks: { notes: "grep one notes.txt" } });
  repository.git("restore", "notes.txt");
  expect(await app.resume(blocked)).toMatchObject({ stop: { reason: "attempts" }, verdict: { passed: false } });
  expect(repository.head()).toBe(base);
});

test("a branch that was rebased before it is handed back brings only its own work", async () => {
  const waiting = await app.run(writing(CHANGE));
  const at = ({ id, checkpoint }) => ({ runId: id, checkpointId: checkpoint.id });
  await app.api.changes.markViewed.mutate({ ...at(waiting), paths: ["docs/new.txt"], viewed: true });
  const { branch } = await app.api.changes.takeOver.mutate({ runId: waiting.id });
  const tip = repository.commit({ "other.txt": "later\n" });
  repository.git("rebase", "--quiet", "main", branch);
  repository.commit({ "docs/new.txt": null });
  repository.git("switch", "--quiet", "main");

  const again = await app.settle(await app.api.changes.handBack.mutate({ runId: waiting.id }));

  expect(again).toMatchObject({ base: tip, files: [{ path: "notes.txt" }] });
  expect(await app.api.changes.unseen.query(at(again))).toMatchObject({
    files: [{ path: "notes.txt" }],
    left: ["docs/new.txt"],
  });
  await expect(app.answer(waiting, "approve")).rejects.toThrow("is not open");
  expect((await app.answer(again, "approve")).status).toBe("done");
});

test("policy, from Settings or from holdpoint.json, wins over what a task asks for", async () => {
  const setPolicy = (policy) => app.api.projects.update.mutate({ projectId: app.project.id, settings: { policy } });
  const script = writing({ "notes.txt": "two\n" });
  await setPolicy({ allowYes: false });
  expect((await app.run(script, { yes: true })).checkpoint.kind).toBe("merge");

  await setPolicy({ allowYes: true, reviewPlan: false });
  repository.commit({ "holdpoint.json": { policy: { allowYes: false, reviewPlan: true } } });
  const planned = await app.run(script, { yes: true });

  expect(planned.checkpoint.kind).toBe("plan");
  expect((await app.answer(planned, "approve")).checkpoint.kind).toBe("merge");
});
