import { afterAll, beforeAll, expect, test } from "vitest";
import { probeTests } from "../../server/gate/probes";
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

test("a package that shares no workspace with it is checked too, once the change touches it", async () => {
  const broken = await base.gate({ ...inFolder("web", HARMLESS), ...inFolder("worker", BROKEN) });
  const sound = await base.gate(inFolder("worker", HARMLESS));

  expect(broken.verdict).toMatchObject({ passed: false, tests: { failed: [{ file: "worker/test/math.test.js" }] } });
  expect(sound.verdict).toMatchObject({ passed: true, findings: [] });
  expect(sound.verdict.checks.at(-1).message).toBe("In web: 3 tests passed. In worker: 3 tests passed.");
});

test("the agent's probe runs that package's tests too", async () => {
  const context = await base.holding(inFolder("worker", BROKEN));

  const { passed, feedback } = await probeTests({ ...context, path: "worker/test" });

  expect(passed).toBe(false);
  expect(feedback).toMatch(/^In worker: The change has 1 new test failure/);
});

test("a package that holdpoint.json's commands cover is not checked twice", async () => {
  const both = await project.base({ "holdpoint.json": { test: "npm test && cd ../worker && npm test" } });

  expect((await both.gate(inFolder("worker", HARMLESS))).verdict).toMatchObject({ tests: { ran: 6 }, findings: [] });
});

test("changed code that no check covers is unchecked, and prose is not", async () => {
  const { verdict } = await base.gate({
    ...inFolder("jobs", PLAIN),
    "service/pyproject.toml": "",
    "service/app.py": "print(1)\n",
    "shared/rates.ts": "export const rate = 1;\n",
    "README.md": "Read me.\n",
  });

  expect(verdict.findings.filter(({ kind }) => kind === "unchecked").map(({ message }) => message)).toEqual([
    expect.stringMatching(/^The checks of jobs could not run.*It is new/),
    expect.stringMatching(/^service\/app\.py met no compiler and no test\. No check covers `service`/),
    expect.stringMatching(/^shared\/rates\.ts met no compiler and no test\. No check covers `shared`/),
  ]);
});

test("a member of a workspace that the top's commands leave out is checked by its own, even if they are new", async () => {
  const top = { private: true, workspaces: ["web", "worker", "jobs"], scripts: { test: "npm test -w web" } };
  const named = (name) => ({ [`${name}/package.json`]: { ...PLAIN["package.json"], name } });
  const joined = await project.base({ "package.json": top, ...named("web"), ...named("worker") });

  const old = await joined.gate(inFolder("worker", BROKEN));
  const added = await joined.gate({ ...inFolder("jobs", { ...PLAIN, ...BROKEN }), ...named("jobs") });

  const untested = await project.base({
    "package.json": top,
    ...named("web"),
    "worker/package.json": { name: "worker", type: "module" },
    "worker/test": null,
  });
  const first = await untested.gate({ ...inFolder("worker", { ...PLAIN, ...BROKEN }), ...named("worker") });

  expect(first.verdict.tests.failed).toMatchObject([{ file: "worker/test/math.test.js" }]);
  expect(old.verdict.tests.failed).toMatchObject([{ file: "worker/test/math.test.js" }]);
  expect(added.verdict.tests.failed).toMatchObject([{ file: "jobs/test/math.test.js" }]);
});
