import { chmodSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { NOTHING_TO_INSTALL } from "../support/gate";
import { startHoldpoint } from "../support/holdpoint";
import { temporaryFolder } from "../support/machine";
import { writing } from "../support/scripts";

const lacksImport = async (read) =>
  (await read("src/math.mjs")).includes("./two.mjs") && !(await read("src/two.mjs")) && "src/two.mjs is missing.";

let app, repository, git, start, remote;
beforeAll(async () => {
  ({ repository } = app = await startHoldpoint({ files: NOTHING_TO_INSTALL, parts: cheapParts(lacksImport) }));
  [git, start] = [repository.git, repository.head()];
});
beforeEach(async () => {
  await app.reset();
  await landAs("merge");
  remote = temporaryFolder("remote");
  git("clone", "--quiet", "--bare", "--single-branch", ".", remote);
  if (git("remote")) git("remote", "remove", "shared");
  git("remote", "add", "--fetch", "shared", remote);
});
afterAll(() => app.close());

const landAs = (land) => app.api.projects.update.mutate({ projectId: app.project.id, settings: { land } });
const propose = (text, task) => app.run(writing({ "notes.txt": `${text}\n` }), task);
const landed = async (text, task) => app.answer(await propose(text, task), "approve");
const undo = async ({ id }) => app.settle(await app.api.runs.undo.mutate({ runId: id }));
const onRemote = (...args) => git("-C", remote, ...args);

function hook(folder, name, script) {
  writeFileSync(join(folder, "hooks", name), `#!/bin/sh\n${script}\n`);
  chmodSync(join(folder, "hooks", name), 0o755);
}

test("a project that lands on branches leaves its target alone, and a follow-up extends the branch", async () => {
  await landAs("branch");
  const waiting = await propose("two", { goal: "Überarbeite $(the) notes.." });
  const branch = `holdpoint/uberarbeite-the-notes-${waiting.id}`;
  expect(waiting.checkpoint.delivery).toEqual({ branch, extend: false, remote: null });

  const first = await app.answer(waiting, "approve");
  const second = await landed("three", { target: branch });

  expect(second).toMatchObject({ merged: { branch }, delivered: { remote: null, url: null } });
  expect(git("rev-list", branch).split("\n")).toEqual([second.merged.commit, first.merged.commit, start]);
  expect([repository.head(), git("status", "--porcelain"), onRemote("branch")]).toEqual([start, "", "* main"]);
});

test("a push runs none of the repository's hooks, links to the pull request, and can be followed up", async () => {
  hook(remote, "post-receive", 'read old new ref; echo "Visit:"; echo "  https://git.example/app/pulls/new/$new"');
  hook(join(repository.path, ".git"), "pre-push", "touch ran; exit 1");

  const first = await landed("two", { land: "push" });
  const { branch, commit } = first.merged;
  const second = await landed("three", { land: "push", target: branch });

  rmSync(join(repository.path, ".git/hooks/pre-push"));
  expect(first.delivered).toEqual({ remote: "shared", url: `https://git.example/app/pulls/new/${commit}` });
  expect(onRemote("rev-parse", "main", `${branch}~1`, branch).split("\n")).toEqual([
    start,
    commit,
    second.merged.commit,
  ]);
  expect(git("rev-parse", branch, `${branch}@{upstream}`).split("\n")).toEqual(Array(2).fill(second.merged.commit));
  expect(existsSync(join(repository.path, "ran"))).toBe(false);
});

test("a refused push keeps the approval and makes no branch", async () => {
  hook(remote, "pre-receive", "echo Only on weekdays; exit 1");
  const blocked = await landed("two", { land: "push" });

  expect(blocked.stop).toEqual({ reason: "merge", message: expect.stringContaining("Only on weekdays") });
  expect(git("branch", "--list", `*${blocked.id}`)).toBe("");
  rmSync(join(remote, "hooks/pre-receive"));
  const { merged } = await app.resume(blocked);
  expect(onRemote("rev-parse", merged.branch)).toBe(merged.commit);
});

test("a push neither publishes the user's own commits nor overwrites a colleague's", async () => {
  repository.commit({ "private.txt": "not yet\n" });
  const blocked = await landed("two", { land: "push" });
  expect([blocked.stop.message, onRemote("branch")]).toEqual([
    expect.stringContaining("main has 1 commit that"),
    "* main",
  ]);
  git("push", "--quiet", "shared", "main");
  const { branch, commit } = (await app.resume(blocked)).merged;

  const theirs = git("commit-tree", "-m", "Theirs", "-p", commit, `${commit}^{tree}`);
  git("push", "--quiet", remote, `${theirs}:refs/heads/${branch}`);
  const behind = await landed("three", { land: "push", target: branch });
  expect(behind.stop.message).toContain("that your copy lacks");
  expect([onRemote("rev-parse", branch), repository.head(branch)]).toEqual([theirs, commit]);

  git("fetch", "--quiet", "shared", `${branch}:${branch}`);
  await app.resume(behind);
  expect(onRemote("rev-parse", `${branch}~1`)).toBe(theirs);
});

test("a project with no remote is told so before the task starts", async () => {
  git("remote", "remove", "shared");
  await expect(app.create({ land: "push" })).rejects.toThrow("has no remote to push to");
});

test("a blocked merge can land on a new branch instead, under the same approval", async () => {
  const waiting = await propose("two");
  repository.write({ "notes.txt": "mine\n" });
  const blocked = await app.answer(waiting, "approve");
  expect(blocked.mayLandAsBranch).toBe(true);

  const done = await app.resume(blocked, { asBranch: true });

  expect([done.delivered, git("show", `${done.merged.branch}:notes.txt`)]).toEqual([
    { remote: null, url: null },
    "two",
  ]);
  expect([repository.head(), repository.read("notes.txt")]).toEqual([start, "mine\n"]);
});

test("an undo is gated, asks, keeps later work, and can't be done twice", async () => {
  const waiting = await propose("two");
  await expect(undo(waiting)).rejects.toThrow("has landed nothing");
  const done = await app.answer(waiting, "approve");
  const tip = repository.commit({ "later.txt": "later\n" });

  const asking = await undo(done);
  expect(asking).toMatchObject({ kind: "undo", checkpoint: { kind: "merge" }, verdict: { passed: true, base: tip } });
  expect(repository.head()).toBe(tip);
  await app.answer(asking, "approve");

  expect(["notes.txt", "later.txt"].map(repository.read)).toEqual(["one\n", "later\n"]);
  expect(git("log", "-1", "--format=%B")).toContain(
    `Revert "Improve the calculator"\n\nThis reverts commit ${done.merged.commit}.\n\nHoldpoint-Run: ${asking.id}\n`,
  );
  await expect(undo(done)).rejects.toThrow(`has been undone already. To bring its change back, undo run ${asking.id}`);

  await app.answer(await undo(asking), "approve");
  repository.git("revert", "--no-edit", "HEAD");
  expect((await undo(done)).stop.message).toContain("nothing to undo");
});

test("an undo that later work depends on, or conflicts with, fails", async () => {
  const done = await app.answer(await app.run(writing({ "src/two.mjs": "export const two = 2;\n" })), "approve");
  repository.commit({ "src/math.mjs": `import "./two.mjs";\n${repository.read("src/math.mjs")}` });
  expect(await undo(done)).toMatchObject({ status: "failed", stop: { reason: "gate" } });

  const tip = repository.commit({ "src/two.mjs": "export const two = 1 + 1;\n" });
  expect((await undo(done)).stop).toEqual({ reason: "conflict", message: expect.stringContaining("src/two.mjs") });
  expect(repository.head()).toBe(tip);
});

test("a delivered change is undone on its branch, or on the target once it has been squashed into that", async () => {
  const done = await landed("two", { land: "branch" });
  expect((await undo(done)).checkpoint.delivery).toMatchObject({ branch: done.merged.branch, extend: true });

  git("merge", "--quiet", "--squash", done.merged.branch);
  repository.commit({}, "Notes (#1)");
  const undone = await app.answer(await undo(done), "approve");

  expect([undone.merged.branch, repository.read("notes.txt")]).toEqual(["main", "one\n"]);
});
