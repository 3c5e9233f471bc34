import { afterAll, beforeAll, expect, test } from "vitest";
import { BROKEN, HARMLESS, nodeTests, openProject, PLAIN, withMathTests } from "../../support/gate";

let project, green;
beforeAll(async () => {
  project = await openProject(PLAIN);
  green = await project.base();
});
afterAll(() => project.close());

const ALTERNATES = `test("alternates", () => {
  const first = !fs.existsSync("seen.log");
  fs.writeFileSync("seen.log", "");
  assert.equal(first, false);
});`;

test("one test that is red on the base and one that alternates don't fail a change", async () => {
  const base = await project.base({
    "test/odd.test.js": nodeTests(`test("red", () => assert.fail());\n${ALTERNATES}`),
  });

  const { verdict, outcomes } = await base.gate(HARMLESS);

  expect(verdict).toMatchObject({
    passed: true,
    tests: { ran: 5, failed: [], preexisting: 1, flaky: 1, proven: [] },
  });
  expect(outcomes.tests).toBe("preexisting");
  expect((await base.gate(BROKEN)).verdict.tests).toMatchObject({ failed: [{ name: "adds" }], preexisting: 1 });
});

test("a new test that passes only on what its own failure left behind is not flaky", async () => {
  const { verdict } = await green.gate({ "test/odd.test.js": nodeTests(ALTERNATES) });

  expect(verdict.tests).toMatchObject({ failed: [{ name: "alternates" }], flaky: 0 });
});

test("tests that share a name are told apart", async () => {
  const twins = (first, second) =>
    withMathTests(`test("twin", () => assert(${first}));\ntest("twin", () => assert(${second}));`);
  const base = await project.base(twins(false, true));

  expect((await base.gate(HARMLESS)).verdict.passed).toBe(true);
  expect((await base.gate(twins(true, false))).verdict.tests.failed).toMatchObject([{ name: "twin" }]);
});

test("a red test stays pre-existing when its file is renamed", async () => {
  const red = nodeTests('test("red", () => assert.fail());');
  const base = await project.base({ "test/old.test.js": red });

  const { verdict } = await base.gate({ "test/old.test.js": null, "test/new.test.js": red });

  expect(verdict).toMatchObject({ passed: true, tests: { preexisting: 1 }, findings: [] });
});

test("a test that mends a tracked file as it fails is not flaky: it fails the gate", async () => {
  const selfHealing = `const kept = fs.readFileSync("test/sum.snap", "utf8");
test("matches", () => {
  fs.writeFileSync("test/sum.snap", String(add(2, 3)));
  assert.equal(String(add(2, 3)), kept);
});`;
  const base = await project.base({ ...withMathTests(selfHealing), "test/sum.snap": "5" });

  const { verdict, feedback } = await base.gate(BROKEN);

  expect(verdict).toMatchObject({ passed: false, tests: { flaky: 0 } });
  expect(feedback).toContain("changed 1 tracked file: test/sum.snap");
  expect((await base.gate(HARMLESS)).verdict.passed).toBe(true);
});

test("a passing test that rewrites a file of the change fails the gate", async () => {
  const { feedback } = await green.gate({
    ...HARMLESS,
    "test/z.test.js": nodeTests('test("writes", () => fs.appendFileSync("src/math.js", "// more"));'),
  });

  expect(feedback).toContain("changed 1 tracked file: src/math.js");
});

test("the same failures have the same signature wherever their lines are, and others don't", async () => {
  const first = await green.gate(BROKEN);
  const shifted = await green.gate({ ...BROKEN, "test/math.test.js": `\n\n${PLAIN["test/math.test.js"]}` });
  const other = await green.gate({ "src/text.js": "export const shout = (text) => text;\n" });

  expect(shifted.failure).toEqual(first.failure);
  expect(other.failure.signature).not.toBe(first.failure.signature);
});

test("many loud failures come back in 40 plain lines, and the raw output is kept", async () => {
  const loud =
    'for (let n = 0; n < 60; n++) test(`loud ${n}`, () => { throw new Error(`\\x1b[31m${n}\\n${"x".repeat(5000)}`); });';

  const { verdict, feedback, outputs } = await green.gate({ "test/loud.test.js": nodeTests(loud) });

  expect(verdict.tests.failed).toHaveLength(60);
  expect(feedback.split("\n").length).toBeLessThanOrEqual(40);
  expect(feedback.length).toBeLessThan(6000);
  expect(feedback).not.toContain("\x1b");
  expect(feedback).toMatch(/and \d+ more failures\.$/);
  expect(outputs.find(({ name }) => name === "tests").text).toContain("loud 59");
});
