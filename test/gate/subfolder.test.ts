import { afterAll, beforeAll, expect, test } from "vitest";
import { BROKEN, HARMLESS, inFolder, openProject, PLAIN } from "../support/gate";

let project, base;
beforeAll(async () => {
  project = await openProject({ ...inFolder("web", PLAIN), ...inFolder("worker", PLAIN) });
  base = await project.base();
});
afterAll(() => project.close());

test("a package in a subfolder is checked there, and its files are named from the repository's root", async () => {
  const { verdict } = await base.gate(inFolder("web", BROKEN));

  expect(verdict.tests.failed).toMatchObject([{ name: "adds", file: "web/test/math.test.js" }]);
});

test("a change that lies wholly in a package which no check reaches is not judged", async () => {
  await expect(base.gate(inFolder("worker", BROKEN))).rejects.toThrow(
    "The change is in worker, and the project's checks run only in web",
  );
});

test("a pass names the changed files that the checks leave out", async () => {
  const { verdict } = await base.gate({ ...inFolder("web", HARMLESS), ...inFolder("worker", BROKEN) });

  expect(verdict.passed).toBe(true);
  expect(verdict.checks).toContainEqual({
    name: "change",
    outcome: "not_run",
    message: "The checks run in web, which leaves out 1 changed file: worker/src/math.js.",
  });
});

test("holdpoint.json brings the second package within reach", async () => {
  const both = await project.base({ "holdpoint.json": { test: "npm test && cd ../worker && npm test" } });

  const { verdict } = await both.gate(inFolder("worker", BROKEN));

  expect(verdict.tests).toMatchObject({ ran: 6, failed: [{ name: "adds", file: "worker/test/math.test.js" }] });
});
