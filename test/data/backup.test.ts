import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { holdpointHere } from "../support/in-process";
import { temporaryFolder } from "../support/machine";
import { finish, held } from "../support/model-server";
import { NOTES, TWO, writing } from "../support/scripts";

let app;
beforeAll(async () => (app = await startHoldpoint({ files: NOTES, parts: cheapParts() })));
afterAll(() => app.close());

const backUp = (folder, env = {}) => holdpointHere(["backup", folder, "--json"], { ...app.env, ...env });
const refusal = async (...args) => JSON.parse((await backUp(...args)).stdout).error.message;

test("a back-up that is made beside a working server is a data folder, wherever it is put", async () => {
  const { repository } = app;
  repository.commit({ "notes.txt": "a base that is rewritten\n" });
  const waiting = await app.run(TWO);
  repository.git("reset", "--quiet", "--hard", "HEAD^");
  repository.git("reflog", "expire", "--expire=now", "--all");
  repository.git("gc", "--quiet", "--prune=now");
  const example = await app.api.runs.tryExample.mutate();
  await app.api.runs.cancel.mutate({ runId: example.id });
  const pause = held(finish());
  app.model.play(...writing({ "new.txt": "new\n" }).slice(0, 2), pause.reply);
  const working = await app.create();
  await pause.reached;
  await app.api.settings.saveWebhook.mutate({ url: `${app.model.url}/no-webhook` });
  const folder = join(temporaryFolder(), "new", "back-up");

  const { stdout } = await backUp(folder);

  expect(JSON.parse(stdout)).toEqual({ folder, projects: 2, runs: 3 });
  const modes = ["", "holdpoint.db", "keys.json", "token.json"].map(
    (name) => statSync(join(folder, name)).mode & 0o777,
  );
  expect(modes).toEqual([0o700, 0o600, 0o600, 0o600]);
  await app.api.runs.cancel.mutate({ runId: working.id });
  const home = `${folder} moved`;
  renameSync(folder, home);
  const env = (model) => (model.play(finish()), { HOLDPOINT_HOME: home, ...model.env });
  const copy = await startHoldpoint({ bare: true, parts: cheapParts(), env });
  onTestFinished(() => copy.close());

  expect((await copy.answer(await copy.settle(working), "approve")).status).toBe("done");
  expect(repository.read("new.txt")).toBe("new\n");
  expect(atob(await copy.api.changes.patch.query({ runId: waiting.id }))).toContain("-a base that is rewritten");
  const { location } = await copy.api.projects.get.query({ projectId: example.projectId });
  expect([location, existsSync(join(location, ".git"))]).toEqual([join(home, "examples", "example"), true]);
});

test("a folder that has files, or lies in the data folder, is refused and left as it is", async () => {
  const full = temporaryFolder();
  writeFileSync(join(full, "mine.txt"), "mine");
  symlinkSync(app.home, join(full, "link"));

  expect(await refusal(full)).toContain("is not empty");
  expect(await refusal(join(full, "mine.txt"))).toContain("can't be made a folder");
  expect(await refusal(join(full, "link", "copy"))).toContain("is inside the data folder");
  expect(await refusal(join(full, "new"), { HOLDPOINT_DATABASE_URL: "postgresql://localhost/team" })).toContain(
    "pg_dump",
  );
  expect([readdirSync(full), existsSync(join(app.home, "copy"))]).toEqual([["link", "mine.txt"], false]);
});

test("a back-up that was cut off is not taken for a data folder, and can be made again", async () => {
  const folder = temporaryFolder();
  const broken = join(app.home, "projects", "broken");
  mkdirSync(join(broken, "clone.git"), { recursive: true });
  writeFileSync(join(broken, "clone.git", ".git"), "no repository");

  expect(await refusal(folder)).toContain("holds no whole back-up");
  expect((await holdpointHere(["list"], { ...app.env, HOLDPOINT_HOME: folder })).stderr).toContain("did not finish");

  rmSync(broken, { recursive: true });
  writeFileSync(join(folder, "mine.txt"), "mine");
  expect(await refusal(folder)).toContain("is not empty");
  rmSync(join(folder, "mine.txt"));
  expect((await backUp(folder)).exitCode).toBe(0);
  expect((await holdpointHere(["list"], { ...app.env, HOLDPOINT_HOME: folder })).exitCode).toBe(0);
});
