import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { prepareBaseline } from "../../server/gate/baseline";
import { HARMLESS, nodeTests, openProject, PLAIN } from "../support/gate";

let project;
beforeAll(async () => {
  project = await openProject(PLAIN);
});
afterAll(() => project.close());

test("it is measured once for a commit and a profile", async () => {
  const files = { "test/red.test.js": nodeTests('test("red for good", () => assert.fail());') };
  const base = await project.base(files);
  const [first, second] = [await base.contextOf(), await base.contextOf()];
  const narrowed = {
    ...second,
    snapshot: { ...second.snapshot, profile: { ...second.snapshot.profile, test: "node --test test/red.test.js" } },
  };

  expect(await prepareBaseline(first)).toEqual({ summary: "The base has no type check and 4 tests (1 failing)." });
  expect(await prepareBaseline(second)).toEqual({ summary: "The base has no type check and 4 tests (1 failing)." });
  expect(first.progress).toContain("Running the base's tests");
  expect(second.progress).toEqual([]);
  expect((await prepareBaseline(narrowed)).summary).toContain("1 test (1 failing)");
});

test("when most files can't load, that is said at once and remembered, and only a change that mends it is judged", async () => {
  const needsSetting = { "src/setting.js": 'throw new Error("SERVICE_URL is not set");\n' };
  const files = ["a", "b", "c"].map((name) => [
    `test/${name}.test.js`,
    nodeTests(`import "../src/setting.js";\ntest("${name}", () => {});`),
  ]);
  const base = await project.base({ ...needsSetting, ...Object.fromEntries(files) }, { checks: { lint: "false" } });
  const first = await base.contextOf();

  await expect(prepareBaseline(first)).rejects.toThrow(/3 of 5 test files can't even load[^]*SERVICE_URL/);
  const again = await base.contextOf();
  await expect(prepareBaseline(again)).rejects.toThrow("can't even load");
  expect(first.progress).not.toContain("Running lint on the base");
  expect(again.progress).toEqual([]);
  await expect(base.gate(HARMLESS)).rejects.toMatchObject({ code: "environment" });
  expect((await base.gate({ "src/setting.js": "export {};\n" })).verdict).toMatchObject({
    passed: true,
    tests: { ran: 6 },
    checks: [{}, {}, { name: "lint", outcome: "preexisting" }, { name: "proof" }],
  });
});

test("it is measured again when the user's git settings give the base's files other bytes", async () => {
  const other = await openProject(PLAIN);
  onTestFinished(other.close);
  const base = await other.base();
  await base.gate(HARMLESS);

  appendFileSync(join(other.clone.repository, ".git/config"), "[core]\nautocrlf = true\n");

  expect((await base.gate(HARMLESS)).progress).toContain("Running the base's tests");
});

test("a runner that isn't installed is said at once", async () => {
  const base = await project.base({}, { test: "vitest run" });

  await expect(prepareBaseline(await base.contextOf())).rejects.toThrow(
    /can't run the base's tests[^]*vitest: .*not found/,
  );
});

test("a lone test of code that is still to be written doesn't stop the task, nor pass for pre-existing", async () => {
  const wanted = nodeTests('import { half } from "../src/half.js";\ntest("halves", () => assert.equal(half(4), 2));');
  const base = await project.base({ test: null, "test/half.test.js": wanted });

  expect((await prepareBaseline(await base.contextOf())).summary).toContain("it can't load test/half.test.js");
  expect((await base.gate(HARMLESS)).verdict.checks.at(-1).message).toMatch(
    /^No test ran, because no test file loads\. test\/half\.test\.js: .*Cannot find module 'src\/half\.js'/,
  );
  expect((await base.gate({ "src/half.js": "export const half = (n) => n / 2;\n" })).verdict).toMatchObject({
    passed: true,
    tests: { proven: ["halves"] },
  });
});
