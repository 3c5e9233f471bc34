import { afterAll, beforeAll, expect, test } from "vitest";
import { HARMLESS, nodeTests, openProject, PLAIN } from "../support/gate";

let project, green;
beforeAll(async () => {
  project = await openProject(PLAIN);
  green = await project.base();
});
afterAll(() => project.close());

const expecting = { done: { kind: "expect", text: "add takes one number" } };
const FIX = { "src/math.js": "export const add = (a, b = 0) => a + b;\n" };
const adding = (line) => ({ "test/math.test.js": `${PLAIN["test/math.test.js"]}${line}\n` });

test("a new test that also passes on the base proves nothing", async () => {
  const change = { ...FIX, ...adding('test("adds one", () => assert.equal(add(1, 1), 2));') };

  const { verdict, outcomes, feedback } = await green.gate(change, expecting);

  expect(verdict).toMatchObject({ passed: false, tests: { proven: [] } });
  expect(outcomes).toMatchObject({ tests: "passed", proof: "failed" });
  expect(feedback).toContain("pass without your change too");
  expect((await green.gate(change, { done: { kind: "refactor" } })).verdict.passed).toBe(true);
});

test("a new test that fails on the base meets the expectation, and no test doesn't", async () => {
  const proving = { ...FIX, ...adding('test("takes one number", () => assert.equal(add(1), 1));') };

  expect((await green.gate(proving, expecting)).verdict).toMatchObject({
    passed: true,
    tests: { proven: ["takes one number"] },
  });
  expect((await green.gate(FIX, expecting)).feedback).toContain("The change has no new test.");
});

test("when the file can't load on the base, only its new tests are proven", async () => {
  const { verdict } = await green.gate(
    {
      "src/double.js": "export const double = (n) => 2 * n;\n",
      ...adding('import { double } from "../src/double.js";\ntest("doubles", () => assert.equal(double(2), 4));'),
    },
    expecting,
  );

  expect(verdict.tests.proven).toEqual(["doubles"]);
});

test("a test that catches what the new code throws, and asserts nothing, proves nothing", async () => {
  const { outcomes, feedback } = await green.gate(
    {
      "src/half.js": 'export function half() {\n  throw new Error("not implemented");\n}\n',
      "test/half.test.js": nodeTests(
        'import { half } from "../src/half.js";\ntest("halves", () => { try { half(4); } catch {} });',
      ),
    },
    expecting,
  );

  expect(outcomes.proof).toBe("failed");
  expect(feedback).toContain('nothing is asserted about the new code in "halves"');
});

test("a red test is proven by mending the source, and not by bending the test", async () => {
  const base = await project.base(adding('test("takes one number", () => assert.equal(add(1), 1));'));
  const bent = { ...HARMLESS, ...adding('test("takes one number", () => assert.equal(add(1), NaN));') };

  expect((await base.gate(FIX, expecting)).verdict.tests.proven).toEqual(["takes one number"]);
  expect((await base.gate(bent, expecting)).outcomes.proof).toBe("failed");
});

test("the acceptance command must exit 0, even where the base is red too", async () => {
  const red = await project.base({ "test/red.test.js": nodeTests('test("red", () => assert.fail("still red"));') });
  const accept = (command) => ({ done: { kind: "accept", command } });

  expect((await red.gate(HARMLESS, accept("npm test"))).feedback).toContain("still red");
  expect((await green.gate(HARMLESS, accept("node --test --test-name-pattern=none test/"))).feedback).toContain(
    "ran no test",
  );
  expect((await green.gate(HARMLESS, accept("! grep -q 'a + b' src/math.js"))).outcomes.accept).toBe("passed");
  expect((await green.gate(HARMLESS, accept("grep -q 'a + b' src/math.js"))).outcomes.accept).toBe("failed");
  expect((await green.gate(HARMLESS, accept("echo > src/text.js"))).feedback).toContain("tracked file: src/text.js");
});

test("tests that have just passed are not run again as the acceptance command", async () => {
  const { outcomes, outputs } = await green.gate(HARMLESS, { done: { kind: "accept", command: "npm test" } });

  expect(outcomes.accept).toBe("passed");
  expect(outputs.map(({ name }) => name)).toEqual(["tests"]);
});
