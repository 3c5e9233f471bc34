import { renameSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { temporaryFolder } from "../support/machine";
import { createRepository } from "../support/repository";
import { QUICK, TWO } from "../support/scripts";

let app;
beforeAll(async () => {
  app = await startHoldpoint({ files: QUICK, parts: cheapParts() });
  const upstream = app.repository;
  upstream.git("config", "uploadpack.allowFilter", "true");
  for (const text of ["old", "older", "one"]) upstream.commit({ "notes.txt": `${text}\n`, "docs/a.md": `${text}\n` });
  upstream.git("switch", "--quiet", "--create", "release");
  upstream.commit({ "docs/b.md": "Only here.\n" });
  upstream.git("switch", "--quiet", "main");
});
afterAll(() => app.close());

async function useClone(...flags) {
  const path = join(temporaryFolder("partial"), "app");
  app.repository.git("clone", "--quiet", "--no-single-branch", ...flags, `file://${app.repository.path}`, path);
  const clone = createRepository({}, path);
  app.project = await app.api.projects.add.mutate({ path });
  return clone;
}

test.each([["--filter=blob:none"], ["--filter=tree:0"], ["--filter=blob:none", "--depth=2"]])(
  "in a clone made with %s %s, a change merges and is undone",
  async (...flags) => {
    const clone = await useClone(...flags);

    const run = await app.run(TWO, { yes: true });
    expect(run.status).toBe("done");
    expect(clone.read("notes.txt")).toBe("two\n");

    const undo = await app.settle(await app.api.runs.undo.mutate({ runId: run.id }));
    expect((await app.answer(undo, "approve")).status).toBe("done");
    expect(clone.read("notes.txt")).toBe("one\n");
    clone.git("fsck");
  },
);

test("a partial clone gets the files of a branch that it never had checked out, or says why it can't", async () => {
  const clone = await useClone("--filter=blob:none");
  clone.git("branch", "--quiet", "release", "origin/release");
  const inspect = () => app.api.projects.inspect.query({ projectId: app.project.id, target: "release" });

  clone.git("remote", "set-url", "origin", join(temporaryFolder(), "gone"));
  expect((await inspect()).problem).toContain("is a partial clone that lacks files");

  clone.git("remote", "set-url", "origin", `file://${app.repository.path}`);
  expect((await inspect()).problem).toBeNull();
  expect((await app.run(TWO, { yes: true, target: "release" })).status).toBe("done");
  expect(clone.git("show", "release:notes.txt")).toBe("two");
});

test("in a partial clone, a branch that left the target some commits ago is reviewed", async () => {
  const clone = await useClone("--filter=blob:none");
  clone.git("switch", "--quiet", "--create", "late", "main~2");
  clone.commit({ "late.txt": "late\n" });
  clone.git("switch", "--quiet", "main");

  const run = await app.settle(await app.api.runs.review.mutate({ projectId: app.project.id, branch: "late" }));

  expect(run).toMatchObject({ status: "waiting_approval", files: [{ path: "late.txt" }] });
});

test("a partial clone that has moved keeps its open run", async () => {
  const clone = await useClone("--filter=blob:none");
  const run = await app.run(TWO);
  renameSync(clone.path, `${clone.path}-moved`);

  await app.api.projects.relocate.mutate({ projectId: app.project.id, path: `${clone.path}-moved` });

  expect((await app.answer(run, "approve")).status).toBe("done");
});

test.each([
  ["a checkout", []],
  ["a bare repository", ["--bare"]],
])("with safe.bareRepository=explicit, a change lands in %s", async (_, flags) => {
  const path = join(temporaryFolder("explicit"), "app");
  app.repository.git("clone", "--quiet", ...flags, ".", path);
  const gitDir = `--git-dir=${flags.length > 0 ? path : join(path, ".git")}`;
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("GIT_CONFIG_COUNT", "1");
  vi.stubEnv("GIT_CONFIG_KEY_0", "safe.bareRepository");
  vi.stubEnv("GIT_CONFIG_VALUE_0", "explicit");
  app.project = await app.api.projects.add.mutate({ path });

  expect((await app.run(TWO, { yes: true })).status).toBe("done");
  expect(app.repository.git(gitDir, "show", "main:notes.txt")).toBe("two");
});
