import { afterAll, beforeAll, expect, test } from "vitest";
import { runGate } from "../../server/gate/judge";
import { HARMLESS, openProject, PLAIN } from "../support/gate";

const LOCKED = { ...PLAIN, "package-lock.json": { name: "plain", lockfileVersion: 3, packages: { "": {} } } };
const DRIFT = { "package.json": { ...PLAIN["package.json"], dependencies: { picocolors: "^1" } } };

let project;
beforeAll(async () => {
  project = await openProject(LOCKED, { shortcuts: false });
});
afterAll(() => project.close());

test("a change that makes the package manager refuse the lockfile fails", async () => {
  const { snapshot, workspace } = await (await project.base()).contextOf(DRIFT);
  const approved = { ...snapshot, dependencies: snapshot.tree };

  const { verdict, feedback } = await runGate({
    workspace,
    snapshot: approved,
    done: null,
    protect: [],
    plannedFiles: null,
  });

  expect(verdict.checks[0]).toMatchObject({ name: "lockfile", outcome: "failed" });
  expect(feedback).toMatch(/npm refuses package-lock\.json[^]*picocolors/);
});

test("a lockfile that is refused on the base already is told, and fails nothing", async () => {
  const { verdict } = await (await project.base(DRIFT)).gate(HARMLESS);

  expect(verdict).toMatchObject({ passed: true, findings: [] });
  expect(verdict.checks[0]).toMatchObject({ name: "lockfile", outcome: "preexisting" });
});
