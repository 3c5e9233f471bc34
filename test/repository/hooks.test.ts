import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Clone } from "../../server/repository/clone";
import { hooksIn } from "../../server/repository/hooks/committed-hooks";
import { findHooks } from "../../server/repository/hooks/find-hooks";
import { commandFor } from "../../server/repository/hooks/hook-command";
import { openProject, PLAIN } from "../support/gate";
import { temporaryFolder } from "../support/machine";
import { createRepository } from "../support/repository";

const command = (text) => ({ command: text });
const obstacle = (words) => ({ obstacle: expect.stringContaining(words) });
const OLD_HUSKY = '#!/bin/sh\n. "$(dirname -- "$0")/_/husky.sh"\n\n';

test.each([
  [".husky/pre-commit", "npx lint-staged\nnpm test\n", command("npx lint-staged && npm test")],
  [".husky/pre-commit", `${OLD_HUSKY}pnpm lint\r\n`, command("pnpm lint")],
  [".githooks/pre-commit", "#!/usr/bin/env node\nrequire('./x');", command("node .githooks/pre-commit")],
  [".githooks/pre-commit", "#!/bin/bash\na\nb", command(expect.stringMatching(/git show HEAD:.* bash -c/))],
  ["package.json", '{\n\t"simple-git-hooks": { "pre-commit": "a", "preserveUnused": true }\n}', command("a")],
  ["package.json", '{ "husky": { "hooks": { "pre-commit": "a" } } }', command("a")],
  ["package.json", '{ "gitHooks": { "pre-commit": "a" } }', command("a")],
  ["package.json", '{ "pre-commit": ["lint", "test"] }', command("npm run lint && npm run test")],
  [".huskyrc", "hooks:\n  pre-commit: a", command("a")],
  [".simple-git-hooks.js", 'export default {\n  "pre-commit": "a" };', obstacle("A program")],
  ["lefthook.yml", "# pre-push:\npre-commit:\n  jobs: []", command("lefthook run pre-commit")],
  [".config/lefthook.toml", "[pre-commit.commands.lint]", command("lefthook run pre-commit")],
  [".pre-commit-config.yaml", "repos: []", obstacle("no network")],
])("%s with %j is a pre-commit hook", (path, text, offer) => {
  expect(hooksIn({ path, text, folder: "." }, ["lefthook"])).toEqual([{ name: "pre-commit", source: path, offer }]);
});

test.each([
  ["package.json", '{ "scripts": { "pre-commit": "a" }, "husky": 4 }'],
  [".husky/pre-commit", "# npm test\n"],
  [".huskyrc", "{ broken"],
])("%s with %j is no hook", (path, text) => {
  expect(hooksIn({ path, text, folder: "." }, [])).toEqual([]);
});

test("installed hooks are found wherever git looks, once each, and a manager's own are left out", async () => {
  const repository = createRepository({
    "web/package.json": { name: "web" },
    "web/.husky/commit-msg": "commitlint\n",
    "scripts/hook": "#!/bin/sh\nmake check\n",
  });
  const clone = await Clone.open(temporaryFolder("data"), repository.path);
  const commit = await clone.fetchTip("main");
  const install = (path, text) => {
    repository.write({ [path]: text });
    chmodSync(join(repository.path, path), 0o755);
  };
  const fromHusky = { name: "commit-msg", source: "web/.husky/commit-msg" };

  install("scripts/hook", "#!/bin/sh\nmake check\n");
  symlinkSync("../../scripts/hook", join(repository.path, ".git/hooks/pre-commit"));
  repository.write({ ".git/hooks/pre-push": "not executable" });
  expect(await findHooks(clone, commit)).toEqual([
    { name: "pre-commit", source: "scripts/hook", offer: command("cd .. && make check") },
    fromHusky,
  ]);

  install("own hooks/pre-push", "npm test\n");
  repository.git("config", "core.hooksPath", "own hooks");
  expect(await findHooks(clone, commit)).toEqual([fromHusky, { name: "pre-push", source: "own hooks/pre-push" }]);

  install("web/.husky/_/pre-commit", '. "$(dirname "$0")/h"\n');
  repository.git("config", "core.hooksPath", "web/.husky/_");
  expect(await findHooks(clone, commit)).toEqual([fromHusky]);
});

test("as a check, a hook sees the change staged, new files too, and the change can't rewrite it", async () => {
  const path = ".husky/pre-commit";
  // Like lint-staged, it ignores GIT_DIR, and writes in the git directory.
  const start = "unset GIT_DIR GIT_WORK_TREE\ngit update-ref refs/backup HEAD || exit 0\n";
  const text = `${OLD_HUSKY}${start}if git diff --cached | grep '^+.*DO NOT COMMIT'; then\n  exit 1\nfi\n`;
  const project = await openProject({ ...PLAIN, [path]: text });
  onTestFinished(() => project.close());
  const baseWith = (script) => project.base({}, { test: null, checks: { "pre-commit": commandFor(script).command } });
  const committed = await baseWith({ path, text, committed: true, byHusky: true });
  const local = await baseWith({ path: ".git/hooks/pre-commit", text: text.slice(OLD_HUSKY.length), committed: false });

  const refused = await committed.gate({ "notes.txt": "DO NOT COMMIT\n", [path]: "true\n" });

  expect([refused.outcomes["pre-commit"], refused.feedback]).toEqual(["failed", expect.stringContaining("+DO NOT")]);
  expect((await committed.gate({ "notes.txt": "fine\n" })).outcomes["pre-commit"]).toBe("passed");
  expect((await local.gate({ "notes.txt": "DO NOT COMMIT\n" })).outcomes["pre-commit"]).toBe("failed");
  expect((await project.workspace.exec("git for-each-ref refs/backup && git diff --cached")).output).toBe("");
});
