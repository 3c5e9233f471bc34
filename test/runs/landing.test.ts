import { chmodSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { startHoldpoint } from "../support/holdpoint";
import { temporaryFolder } from "../support/machine";
import { finish, write } from "../support/model-server";
import { QUICK, writing } from "../support/scripts";

const CHANGE = { "notes.txt": "two\n", "docs/new.txt": "new\n" };

let app, repository;
beforeAll(async () => ({ repository } = app = await startHoldpoint({ files: { ...QUICK, "other.txt": "other\n" } })));
beforeEach(() => app.reset());
afterAll(() => app.close());

const userState = () => [
  repository.git("status", "--porcelain", "--ignored"),
  repository.git("diff"),
  repository.git("diff", "--cached"),
];

test("staged, unstaged, untracked and ignored work elsewhere is kept byte for byte, and no hook runs", async () => {
  const waiting = await app.run(writing(CHANGE));
  repository.write({ "other.txt": "staged\n" });
  repository.git("add", "other.txt");
  repository.write({ "other.txt": "staged, then edited\r\n", "docs/mine.txt": "untracked", ".env": "SECRET=1" });
  const [hooks, trace] = [temporaryFolder("hooks"), join(temporaryFolder(), "ran")];
  for (const name of ["reference-transaction", "post-checkout", "post-merge", "post-index-change"]) {
    writeFileSync(join(hooks, name), `#!/bin/sh\ntouch ${trace}\n`);
    chmodSync(join(hooks, name), 0o755);
  }
  const before = userState();
  repository.git("config", "core.hooksPath", hooks);

  const done = await app.answer(waiting, "approve");

  repository.git("config", "--unset", "core.hooksPath");
  expect(done.status).toBe("done");
  expect(existsSync(trace)).toBe(false);
  expect(userState()).toEqual([before[0].replace("docs/", "docs/mine.txt"), before[1], before[2]]);
  expect(["notes.txt", "docs/new.txt", "docs/mine.txt", ".env"].map(repository.read)).toEqual([
    "two\n",
    "new\n",
    "untracked",
    "SECRET=1",
  ]);
});

test.each([
  ["an unstaged edit", "notes.txt", () => {}],
  ["a staged edit", "notes.txt", () => repository.git("add", "notes.txt")],
  ["an untracked file", "docs/new.txt", () => {}],
  ["an ignored file", "docs/new.txt", () => repository.write({ "docs/.gitignore": "*\n" })],
  ["a file where a folder must go", "docs", () => {}],
])("%s in the way blocks the merge by name, and the approval is kept", async (_, path, then) => {
  const base = repository.head();
  const waiting = await app.run(writing(CHANGE));
  repository.write({ [path]: "mine\n" });
  then();
  const before = userState();

  const blocked = await app.answer(waiting, "approve");

  expect(blocked.stop).toEqual({ reason: "merge", message: expect.stringContaining(`work on ${path} is in the way`) });
  expect([repository.head(), repository.read(path), userState()]).toEqual([base, "mine\n", before]);
  repository.git("stash", "--all");
  expect((await app.resume(blocked)).status).toBe("done");
});

test("a target that is not checked out moves alone, and one in another worktree is updated there", async () => {
  repository.git("switch", "--quiet", "--create", "side");
  await app.answer(await app.run(writing(CHANGE)), "approve");
  expect([repository.git("show", "main:notes.txt"), repository.read("notes.txt")]).toEqual(["two", "one\n"]);

  const linked = join(temporaryFolder(), "linked");
  repository.git("worktree", "add", "--quiet", linked, "main");
  await app.answer(await app.run(writing({ "notes.txt": "three\n" })), "approve");

  expect(repository.git("-C", linked, "status", "--porcelain")).toBe("");
  expect(repository.git("-C", linked, "show", ":notes.txt")).toBe("three");
  repository.git("worktree", "remove", linked);
});

test("a rebase of the target that is under way blocks the merge", async () => {
  repository.commit({ "other.txt": "later\n" });
  const waiting = await app.run(writing(CHANGE));
  expect(() => repository.git("rebase", "--exec", "false", "HEAD~1")).toThrow();

  const blocked = await app.answer(waiting, "approve");

  repository.git("rebase", "--abort");
  expect(blocked.stop.message).toContain("A rebase is under way");
  expect((await app.resume(blocked)).status).toBe("done");
});

test("a target that has moved is rebased onto and gated again, under the same approval", async () => {
  const waiting = await app.run(writing(CHANGE));
  const tip = repository.commit({ "other.txt": "later\n" });

  const done = await app.answer(waiting, "approve");

  expect(done).toMatchObject({ status: "done", verdict: { base: tip, tree: repository.head("HEAD^{tree}") } });
  expect([repository.head("HEAD~1"), repository.read("other.txt")]).toEqual([tip, "later\n"]);
});

test("a change that breaks on the moved target doesn't land", async () => {
  const check = 'import assert from "node:assert";\nimport fs from "node:fs";\nimport test from "node:test";\n';
  const waiting = await app.run(writing(CHANGE), { limits: { maxAttempts: 1 } });
  const tip = repository.commit({
    "test/notes.test.js": `${check}test("notes", () => assert.equal(fs.readFileSync("notes.txt", "utf8"), "one\\n"));\n`,
  });

  const after = await app.answer(waiting, "approve");

  expect(after).toMatchObject({ status: "blocked", verdict: { passed: false, base: tip } });
  expect(repository.head()).toBe(tip);
});

test("a conflict goes back to the agent, and its answer needs a new approval", async () => {
  const waiting = await app.run([...writing(CHANGE), write("notes.txt", "both\n"), finish()]);
  const tip = repository.commit({ "notes.txt": "theirs\n" });

  const again = await app.answer(waiting, "approve");

  expect(app.model.prompt(3)).toMatch(/<<<<<<<.*conflict markers in:\n- notes\.txt/s);
  expect([again.checkpoint.kind, repository.head()]).toEqual(["merge", tip]);
  await app.answer(again, "approve");
  expect(repository.read("notes.txt")).toBe("both\n");
});

test("a branch that was rebased before it is handed back brings only its own work", async () => {
  const waiting = await app.run(writing(CHANGE));
  const { branch } = await app.api.changes.takeOver.mutate({ runId: waiting.id });
  const tip = repository.commit({ "other.txt": "later\n" });
  repository.git("rebase", "--quiet", "main", branch);
  repository.commit({ "docs/new.txt": null });
  repository.git("switch", "--quiet", "main");

  const again = await app.settle(await app.api.changes.handBack.mutate({ runId: waiting.id }));

  expect(again).toMatchObject({ base: tip, files: [{ path: "notes.txt" }], leftSinceReview: ["docs/new.txt"] });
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
