import { execFileSync, spawn } from "node:child_process";
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { landCommit } from "../../server/landing/land";
import { commitAsUser } from "../../server/landing/user-commit";
import { Clone } from "../../server/repository/clone";
import { Clones } from "../../server/repository/clones";
import { cheapParts } from "../support/cheap-parts";
import { holdpoint } from "../support/cli";
import { NOTHING_TO_INSTALL } from "../support/gate";
import { startHoldpoint } from "../support/holdpoint";
import { sandboxWorks, temporaryFolder } from "../support/machine";
import { finish, write } from "../support/model-server";
import { createRepository } from "../support/repository";
import { writing } from "../support/scripts";

let app, colleague, start, remote, url, folderProject;
beforeAll(async () => {
  ({ repository: colleague, project: folderProject } = app = await startHoldpoint({
    files: NOTHING_TO_INSTALL,
    parts: cheapParts(),
  }));
  start = colleague.head();
  remote = bareCopy("app.git");
  url = `file://${remote}`;
  colleague.git("remote", "add", "origin", url);
  app.project = await app.api.projects.add.mutate({ path: ` "${url}/" ` });
});
beforeEach(async () => {
  await app.reset();
  for (const name of ["pre-receive", "post-receive"]) rmSync(join(remote, "hooks", name), { force: true });
  onRemote("update-ref", "refs/heads/main", start);
});
afterAll(() => app.close());

const onRemote = (...args) => colleague.git("-C", remote, ...args);
const propose = (text, task) => app.run(writing({ "notes.txt": `${text}\n` }), task);
const hook = (name, script) => writeFileSync(join(remote, "hooks", name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
/** What another machine has: the log and the remote, and no clone or workspace. */
const loseClones = () => app.restart(() => rmSync(join(app.home, "projects"), { recursive: true }));

function bareCopy(name, source = colleague) {
  const path = join(temporaryFolder("remote"), name);
  source.git("clone", "--quiet", "--bare", ".", path);
  return path;
}

function pushAsColleague(files, branch = "main") {
  const commit = colleague.commit(files);
  colleague.git("push", "--quiet", "origin", `HEAD:refs/heads/${branch}`);
  return commit;
}

test("a URL is a project, named after its repository, with the remote's branches", async () => {
  expect(app.project).toMatchObject({ name: "app", location: url, target: "main" });
  const projectId = app.project.id;
  expect(await app.api.projects.inspect.query({ projectId })).toMatchObject({
    branches: ["main"],
    base: { commit: start, uncommitted: [] },
  });
  const update = (change) => app.api.projects.update.mutate({ projectId, ...change });
  await expect(update({ target: "ain" })).rejects.toThrow('has no branch "ain"');
  await expect(update({ settings: { profile: { copy: [".env"] } } })).rejects.toThrow("no checkout to copy");
});

test("a merge is a push, after a rebase if the target has moved, and a fresh clone can show it and undo it", async () => {
  const waiting = await propose("two");
  const theirs = pushAsColleague({ "theirs.txt": "theirs\n" });
  await loseClones();

  const done = await app.answer(waiting, "approve");

  expect([done.status, done.delivered]).toEqual(["done", null]);
  expect(onRemote("rev-list", "main").split("\n")).toEqual([done.merged.commit, theirs, start]);
  await loseClones();
  expect(atob(await app.api.changes.patch.query({ runId: done.id }))).toContain("-one\n+two\n");
  await app.answer(await app.settle(await app.api.runs.undo.mutate({ runId: done.id })), "approve");
  expect(onRemote("rev-parse", "main^{tree}")).toBe(onRemote("rev-parse", `${theirs}^{tree}`));
});

test("a rejected push blocks with the server's words, and a fresh clone then pushes the identical commit, once", async () => {
  hook("pre-receive", "echo Only on weekdays; exit 1");
  const blocked = await app.answer(await propose("two"), "approve");
  expect(blocked.stop).toEqual({ reason: "merge", message: expect.stringMatching(/Only on weekdays.*resume/) });
  expect(onRemote("rev-parse", "main")).toBe(start);

  hook("pre-receive", "echo push >> pushes");
  await loseClones();
  const done = await app.resume(blocked);

  const [begun, ...again] = await app.events(done, "merge.started");
  expect([done.merged.commit, again]).toEqual([begun.commit, []]);
  expect(onRemote("rev-list", "main").split("\n")).toEqual([begun.commit, start]);
  expect(readFileSync(join(remote, "pushes"), "utf8")).toBe("push\n");
});

test("a push that arrived just before the remote went away is recognised, under later commits too", async () => {
  const waiting = await propose("two");
  hook("post-receive", `mv "${remote}" "${remote}-away"; kill -9 $PPID`);
  const blocked = await app.answer(waiting, "approve");
  const inspection = await app.api.projects.inspect.query({ projectId: app.project.id });
  renameSync(`${remote}-away`, remote);
  expect(blocked.stop.message).toMatch(/can't be read: there is no repository there/);
  expect(inspection).toMatchObject({
    gone: true,
    problem: blocked.stop.message.split(" Its push may have arrived")[0],
  });
  await expect(app.resume(blocked, { asBranch: true })).rejects.toThrow("resume it as it is");
  expect([blocked.mayLandAsBranch, blocked.stop.message]).toEqual([false, expect.stringContaining("may have arrived")]);

  rmSync(join(remote, "hooks/post-receive"));
  colleague.git("pull", "--quiet", "--ff-only", "origin", "main");
  const theirs = pushAsColleague({ "theirs.txt": "theirs\n" });
  await loseClones();
  const done = await app.resume(blocked);

  expect(done.merged.commit).toBe((await app.events(done, "merge.started"))[0].commit);
  expect(onRemote("rev-list", "main").split("\n")).toEqual([theirs, done.merged.commit, start]);
});

test("a branch is delivered on the remote with its link, and an agent goes on from a fresh clone", async () => {
  hook("post-receive", 'echo "  https://git.example/app/pulls/new/1"');
  const waiting = await propose("two", { land: "branch" });
  await loseClones();
  app.model.play(write("more.txt", "more\n"), finish());
  const revised = await app.answer(waiting, "revise", { note: "Add more." });

  const { merged, delivered } = await app.answer(revised, "approve");

  expect(delivered).toEqual({ remote: "origin", url: "https://git.example/app/pulls/new/1" });
  expect(onRemote("rev-parse", "main", merged.branch).split("\n")).toEqual([start, merged.commit]);
  expect(onRemote("diff", "--name-only", "main", merged.branch)).toBe("more.txt\nnotes.txt");
});

test("a change is taken over and handed back through the remote", async () => {
  const { id: runId } = await propose("two");
  await loseClones();
  const { branch } = await app.api.changes.takeOver.mutate({ runId });
  colleague.git("pull", "--quiet", "--ff-only", "origin", branch);
  pushAsColleague({ "notes.txt": `${colleague.read("notes.txt")}three\n` }, branch);
  await loseClones();

  await app.answer(await app.settle(await app.api.changes.handBack.mutate({ runId })), "approve");

  expect(onRemote("show", "main:notes.txt")).toBe("two\nthree");
});

test("a branch of the remote is reviewed and merged under its author's name", async () => {
  pushAsColleague({ "notes.txt": "reviewed\n" }, "feature");
  let run = await app.settle(await app.api.runs.review.mutate({ projectId: app.project.id, branch: "feature" }));
  if (run.checkpoint.kind === "sandbox") run = await app.answer(run, "approve");

  await app.answer(run, "approve");

  expect([onRemote("show", "main:notes.txt"), onRemote("log", "-1", "--format=%an", "main")]).toEqual([
    "reviewed",
    "Test User",
  ]);
});

test("a folder's project moves to a URL that shares its history, even with no clone to compare", async () => {
  const waiting = await propose("two", { projectId: folderProject.id });
  const relocate = (path) => app.api.projects.relocate.mutate({ projectId: folderProject.id, path: `file://${path}` });
  const [first, second] = [bareCopy("first.git"), bareCopy("second.git")];
  await loseClones();

  await expect(relocate(bareCopy("other.git", createRepository({ other: "" })))).rejects.toThrow("has none of");
  await relocate(first);
  await relocate(second);
  const { merged } = await app.answer(waiting, "approve");

  expect([colleague.git("-C", second, "rev-parse", "main"), colleague.head()]).toEqual([merged.commit, start]);
});

test("the terminal runs a task on a URL, and says that a check needs a folder", async () => {
  app.model.play(...writing({ "notes.txt": "two\n" }));
  const options = ["--repo", url, "--refactor", "--yes", ...(sandboxWorks() ? [] : ["--no-sandbox"])];
  const run = await holdpoint(["run", "Count on", ...options], app.env);
  expect([run.exitCode, onRemote("show", "main:notes.txt")], run.stderr).toEqual([0, "two"]);

  const check = await holdpoint(["check", "--repo", url, "--base", "main"], app.env);
  expect(check.stderr).toContain("this command needs a folder");
});

describe("a clone", () => {
  async function begunMerge() {
    const clone = await Clone.open(temporaryFolder("data"), url);
    await clone.fetch(start);
    const tree = await clone.writeTree(start, new Map([["notes.txt", null]]));
    const wanted = { base: start, tree, message: "Go\n\nHoldpoint-Run: abc\n" };
    const landing = { ...(await commitAsUser(clone, wanted, { env: {} })), branch: "main" };
    const land = (publish) => landCommit(clone, landing, { runId: "abc", target: "main", delivery: null, publish });
    return { land, commit: landing.commit };
  }

  test("loses to a push that comes just before its own, and pushes nothing if `publish` throws", async () => {
    const { land } = await begunMerge();
    await expect(land(() => Promise.reject(new Error("Fenced off")))).rejects.toThrow("Fenced off");
    expect(onRemote("rev-parse", "main")).toBe(start);

    const outcome = await land(async () => void pushAsColleague({ "theirs.txt": "" }));

    expect([outcome, onRemote("rev-parse", "main")]).toEqual([
      { kind: "moved", tip: colleague.head() },
      colleague.head(),
    ]);
  });

  test("knows that a push arrived though its answer was lost", async () => {
    const { land, commit } = await begunMerge();
    hook("post-receive", "kill -9 $PPID");
    expect(await land()).toEqual({ kind: "landed", commit });
  });

  test("fetches a commit once for all who ask, from an old server too, and names one that is missing", async () => {
    pushAsColleague({ "later.txt": "" });
    const requests = [];
    // One `git daemon` for each connection, with the request for protocol version 2 taken out.
    const server = createServer((socket) => {
      const args = ["daemon", "--inetd", "--export-all", `--base-path=${join(remote, "..")}`];
      const daemon = spawn("git", args, { stdio: ["pipe", "pipe", "ignore"] });
      daemon.stdout.pipe(socket.on("error", () => daemon.kill()));
      daemon.stdin.on("error", () => socket.destroy());
      socket.once("data", (request) => {
        requests.push(request);
        daemon.stdin.write(request.toString().replace("version=2", "version=0"));
        socket.pipe(daemon.stdin);
      });
    });
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => void server.close());
    const clones = new Clones({ home: temporaryFolder("data"), env: {} });
    const url = `git://127.0.0.1:${server.address().port}/app.git`;
    const clone = await clones.open(url);
    const twin = await clones.open(url);
    requests.length = 0;

    const impatient = new AbortController();
    const fetches = [clone.fetch(start, impatient.signal), twin.fetch(start), clone.fetch(start)];
    impatient.abort();
    const results = await Promise.allSettled(fetches);

    expect(results.map(({ status }) => status)).toEqual(["rejected", "fulfilled", "fulfilled"]);
    // By its id, which is refused, and then by the branches.
    expect(requests).toHaveLength(2);
    expect(String(await clone.readFile(start, "notes.txt"))).toBe("one\n");
    await expect(clone.fetch("1".repeat(40))).rejects.toThrow("doesn't have the commit");
  });

  test("takes the object format and the default branch from the remote", async () => {
    const path = temporaryFolder("remote");
    execFileSync("git", ["init", "--quiet", "--object-format=sha256", "--initial-branch=trunk", path]);
    const add = () => app.api.projects.add.mutate({ path: `file://${path}` });
    await expect(add()).rejects.toThrow("has no branch yet");
    const git = (...args) => colleague.git("-C", path, "-c", "user.name=A", "-c", "user.email=a@example.com", ...args);
    git("commit", "--quiet", "--allow-empty", "--message", "Start");
    git("branch", "main");

    const { target, location } = await add();

    const clone = await Clone.open(app.home, location);
    expect([target, await clone.fetchTip(target)]).toEqual(["trunk", git("rev-parse", "HEAD")]);
  });
});
