import { expect, test } from "vitest";
import { nodeTests, NOTHING_TO_INSTALL } from "../support/gate";
import { holdpointHere } from "../support/in-process";
import { sandboxWorks, testEnvironment } from "../support/machine";
import { createRepository } from "../support/repository";

const usingAdd = (body) => nodeTests(`import { add } from "../src/math.mjs";\n${body}`);

test.runIf(sandboxWorks())(
  "the doctor sets a repository up, and says what is covered and how to close each gap",
  async () => {
    const repository = createRepository({
      ...NOTHING_TO_INSTALL,
      ".worktreeinclude": "\uFEFF# For the tests\r\n.env\r\nnotes.txt\r\ndraft.txt\r\n",
      "src/unused.mjs": "export {};\n",
      "test/keyed.test.mjs": usingAdd('test("has its key", () => process.loadEnvFile(".env"));'),
      "test/deep/left.test.mjs": usingAdd('test("adds", () => assert.ok(add));').replace("../src", "../../src"),
    });
    repository.write({ ".env": "KEY=for-tests\n", "draft.txt": "Not ignored.\n", "node_modules/a/.env": "" });
    const env = testEnvironment();

    const { exitCode, stdout } = await holdpointHere(["doctor", "--repo", repository.path], env);

    expect(exitCode).toBe(0);
    expect(stdout).toMatch(/^ok +install .* \([\d.]+ s\)$/m);
    expect(stdout).toMatch(/^FAILED +tests +2 tests in 2 files, 1 failing \([\d.]+ s\)$/m);
    expect(stdout.slice(stdout.indexOf("Covered")).split("\n")).toEqual([
      "Covered",
      "- 1 passing test in 1 file, with imports that reach 1 of 2 source files.",
      "",
      "Not covered",
      "- .worktreeinclude names 1 ignored file that the checks don't get: .env.",
      expect.stringContaining("Confirm the copy on the project's page."),
      "- test/keyed.test.mjs stopped before an assertion here.",
      expect.stringContaining("It reads `.env`"),
      "- test/deep/left.test.mjs did not run.",
      expect.stringContaining("No test command runs it"),
    ]);
    expect(stdout).not.toContain("for-tests");
  },
);

test.runIf(sandboxWorks())("the doctor fails a repository in which no task could start", async () => {
  const { path } = createRepository({ ...NOTHING_TO_INSTALL, "holdpoint.json": { test: "no-such-runner" } });

  const { exitCode, stdout } = await holdpointHere(["doctor", "--repo", path, "--json"], testEnvironment());

  expect(exitCode).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    ok: false,
    project: { target: "main", problem: expect.stringContaining("no-such-runner"), covered: [] },
  });
});
