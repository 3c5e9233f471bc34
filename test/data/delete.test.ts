import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { projectFolder } from "../../server/repository/clone";
import { removeRun } from "../../server/store/deletions";
import { tryLock } from "../../server/system/process-lock";
import { addPerson } from "../support/accounts";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { holdpointHere } from "../support/in-process";
import { ON_POSTGRES, sandboxWorks } from "../support/machine";
import { answer, command, finish, held, plan, write } from "../support/model-server";
import { eventually } from "../support/processes";
import { createRepository } from "../support/repository";
import { NOTES, STOP, TWO, writing } from "../support/scripts";
import { linesOf, SPARED, sqlIn, tracesIn, tracesOf } from "./traces";

// This file also runs on PostgreSQL, where the worker has a data folder of its own and only hears of a deletion.

let app;
beforeAll(async () => {
  const env = () => ({ HOLDPOINT_MODEL_PRICE: "1,1" });
  app = await startHoldpoint({ files: NOTES, parts: cheapParts(), env });
});
beforeEach(() => app.reset());
afterAll(() => app.close());

const remove = ({ id }, followUps) => app.api.data.deleteRun.mutate({ runId: id, followUps });
const ask = async ({ id }, question, reply) => {
  app.model.play(answer(reply));
  return app.settle(await app.api.runs.ask.mutate({ runId: id, question, noSandbox: !sandboxWorks() }));
};

async function expectNoTrace(marker) {
  const look = async () => expect(await tracesOf(app, marker)).toEqual([]);
  await (ON_POSTGRES ? eventually(look, 200) : look());
}

test("no byte of a deleted run is left, and a run that shares its files and is at work goes on", async () => {
  const SECRET = "hunter-4f9a";
  const large = linesOf(60_000).join("");
  // Its news stays in the webhook's outbox.
  await app.api.settings.saveWebhook.mutate({ url: `${app.model.url}/no-webhook` });
  const files = { [`${SECRET}.txt`]: SECRET, "large.txt": `${SECRET}\n${large}`, "shared.txt": "shared\n" };
  const script = writing(files, `Stored ${SECRET}.`);
  if (sandboxWorks()) script.splice(2, 0, command(`echo ${SECRET} | tee /tmp/kept`));
  const png = Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), Buffer.from(SECRET)]);
  const attachments = [{ name: "screen.png", base64: png.toString("base64") }];
  const doomed = await app.run(script, { goal: `Store ${SECRET}`, attachments });
  const question = await ask(doomed, "Why?", "It was asked for.");
  const pause = held(write("shared.txt", "shared\n"));
  app.model.play(plan("large.txt", "shared.txt"), write("large.txt", large), pause.reply, finish());
  const other = await app.create();
  await pause.reached;
  const before = (await tracesOf(app, SECRET)).join("\n");
  for (const place of [/git .*clone\.git/, ON_POSTGRES ? /table Notice/ : /holdpoint\.db/, /table Piece/])
    expect(before).toMatch(place);

  const deleting = remove(doomed);
  await eventually(() => expect(app.api.runs.get.query({ runId: doomed.id })).rejects.toThrow("was deleted"));
  const { users } = (app.server.worker ?? app.server.services).clones;
  await eventually(() => expect(users.isWanted(projectFolder(app.home, app.project.location))).toBe(true));
  pause.release();

  expect(await deleting).toEqual({ pending: null });
  const waiting = await app.settle(other);
  await expectNoTrace(SECRET);
  await expect(app.api.runs.get.query({ runId: question.id })).rejects.toThrow("was deleted");
  expect(await remove(doomed)).toEqual({ pending: null });
  expect(await app.events(other, "run.interrupted")).toMatchObject([{ forDeletion: true }]);
  expect((await app.answer(waiting, "approve")).status).toBe("done");
  expect([app.repository.read("large.txt"), app.repository.read("shared.txt")]).toEqual([large, "shared\n"]);
  expect(tracesIn(app.repository.path, SECRET)).toEqual([]);
  await app.api.settings.saveWebhook.mutate({ url: null });
});

test.skipIf(SPARED)(
  "a question can go alone, a follow-up goes only when named, and the metrics lose the runs",
  async () => {
    const metrics = () => app.api.history.metrics.query({});
    const before = await metrics();
    const first = await app.run(TWO);
    const question = await ask(first, "Is it asked-7c1?", "It is told-7c1.");
    app.model.play(finish());
    const revised = await app.answer(first, "revise", { note: "Look again." });
    expect(app.model.prompt()).toContain("told-7c1");

    await remove(question);

    await expectNoTrace("-7c1");
    expect(await app.api.runs.get.query({ runId: first.id })).toMatchObject({
      questions: [],
      checkpoint: revised.checkpoint,
    });

    await app.answer(revised, "reject", { note: "It leaks said-7c2." });
    const pause = held(STOP);
    app.model.play(pause.reply);
    const next = await app.create({ follow: first.id });
    await pause.reached;
    await expect(remove(first)).rejects.toThrow(`followed up by ${next.id}`);
    expect((await app.api.runs.get.query({ runId: next.id })).status).toBe("working");
    expect(await metrics()).not.toEqual(before);

    await remove(first, [next.id]);

    await expectNoTrace("-7c2");
    expect(await metrics()).toEqual(before);
  },
);

test.skipIf(SPARED)(
  "a reviewed branch leaves the clone, a base that is in no other place stays, and a crash only delays it",
  async () => {
    const { repository } = app;
    repository.commit({ "notes.txt": "a base that is rewritten\n" });
    const kept = await app.run(TWO);
    await app.reset();
    repository.git("checkout", "--quiet", "-b", "leak");
    repository.commit({ "key.txt": "branch-9d2" });
    repository.git("checkout", "--quiet", "main");
    const review = await app.settle(await app.api.runs.review.mutate({ projectId: app.project.id, branch: "leak" }));
    await app.api.runs.cancel.mutate({ runId: review.id });
    repository.git("reflog", "expire", "--expire=now", "--all");
    repository.git("gc", "--quiet", "--prune=now");
    const earlierPlace = projectFolder(app.home, "/where/it/was");
    mkdirSync(earlierPlace);
    writeFileSync(join(earlierPlace, "left.txt"), "branch-9d2");

    // The process ends between the database's part and that of the files.
    await app.server.services.store.database.$transaction(async (transaction) => removeRun(transaction, review.id, []));
    expect(tracesIn(app.home, "branch-9d2")).not.toEqual([]);
    await app.restart();

    expect(await app.api.data.fate.query({ id: review.id })).toEqual({ wasDeleted: true, pending: null });
    await expectNoTrace("branch-9d2");
    expect(repository.git("show", "leak:key.txt")).toBe("branch-9d2");
    const clone = join(projectFolder(app.home, repository.path), "clone.git");
    expect(repository.git("--git-dir", clone, "show", `${kept.base}:notes.txt`)).toBe("a base that is rewritten");
  },
);

test.skipIf(ON_POSTGRES)("a script is not asked, and is told if another process keeps files from going", async () => {
  const first = await app.run(writing({ "notes.txt": "script-5e3\n" }));
  await app.answer(first, "reject");
  const next = await app.run([STOP], { follow: first.id });
  await sqlIn(app, `VACUUM INTO '${app.home}/holdpoint.db.before-9999_later'`);
  const workspace = join(projectFolder(app.home, app.project.location), "workspaces", "9");
  mkdirSync(workspace);
  writeFileSync(`${workspace}.lock-busy`, "");
  const lock = await tryLock(`${workspace}.lock`);

  const refused = await holdpointHere(["delete", first.id], app.env);
  const { exitCode, stdout } = await holdpointHere(["delete", first.id, "--with-follow-ups", "--json"], app.env);

  expect(refused).toMatchObject({ exitCode: 5, stderr: expect.stringContaining("--with-follow-ups") });
  expect([exitCode, JSON.parse(stdout)]).toEqual([
    0,
    { deleted: [first.id, next.id], pending: expect.stringContaining("Another Holdpoint process") },
  ]);
  lock.release();
  expect(await app.server.services.clearing.clear()).toBeNull();
  await expectNoTrace("script-5e3");
  expect((await holdpointHere(["show", first.id], app.env)).stderr).toMatch(/was deleted on \d{4}-/);
});

test("a deleted project leaves nothing but its repository and, in a team, who did it and what it spent", async () => {
  const repository = createRepository({ ...NOTES, "own.txt": "project-2b8" });
  const add = () => app.api.projects.add.mutate({ path: repository.path });
  const { id: projectId, name } = await add();
  const runs = [await app.run([STOP], { projectId }), await app.run(TWO, { projectId, goal: "For project-2b8" })];
  const head = repository.head();
  const spent = (id) => ON_POSTGRES && app.api.team.spent.query({ projectId: id });
  const before = await spent(projectId);

  if (ON_POSTGRES) {
    const { api } = await addPerson(app, "approver");
    await expect(api.data.deleteProject.mutate({ projectId })).rejects.toThrow("takes the role admin");
    await remove(runs[0]);
    expect([before > 0, await spent(projectId)]).toEqual([true, before]);
  }
  await app.api.data.deleteProject.mutate({ projectId });

  await expectNoTrace("project-2b8");
  await eventually(() => expect(existsSync(projectFolder(app.home, repository.path))).toBe(false));
  expect([repository.head(), repository.git("status", "--short")]).toEqual([head, ""]);
  expect((await app.api.history.search.query({ project: projectId })).rows).toEqual([]);
  await expect(app.api.projects.get.query({ projectId })).rejects.toThrow("was deleted");
  const [record] = await app.api.data.deletions.query();
  expect(record).toMatchObject(
    ON_POSTGRES ? { kind: "project", projectName: name, runs: 1, person: app.admin.person } : { projectName: null },
  );
  expect(await spent((await add()).id)).toBe(before);
});

test.skipIf(SPARED)("a project that is deleted during the check of its base does not come back", async () => {
  const repository = createRepository({ ...NOTES, "own.txt": "mistake-8c4" });
  const { id: projectId } = await app.api.projects.add.mutate({ path: repository.path });
  await app.api.projects.update.mutate({ projectId, settings: { sandboxWaived: true } });
  const knowBase = vi.spyOn(app.parts.gate, "knowBase").mockImplementation(async ({ signal }) => {
    await once(signal, "abort");
    signal.throwIfAborted();
  });
  onTestFinished(() => knowBase.mockRestore());
  await app.api.projects.checkBase.mutate({ projectId });
  await eventually(() => expect(knowBase).toHaveBeenCalled());
  await app.api.projects.checkBase.mutate({ projectId });

  await app.api.data.deleteProject.mutate({ projectId });

  await eventually(() => expect((app.server.worker ?? app.server.services).clones.users.isInUse()).toBe(false));
  await expectNoTrace("mistake-8c4");
  expect(knowBase).toHaveBeenCalledOnce();
});

test.skipIf(ON_POSTGRES)("the example's repository, which is Holdpoint's own, goes with its project", async () => {
  const { id, projectId } = await app.api.runs.tryExample.mutate();
  expect(readdirSync(join(app.home, "examples"))).toEqual(["example"]);

  await app.api.data.deleteProject.mutate({ projectId });

  expect([readdirSync(join(app.home, "examples")), tracesIn(app.home, "build-report")]).toEqual([[], []]);
  await expect(app.api.runs.get.query({ runId: id })).rejects.toThrow("was deleted with its project");
});
