import { afterAll, beforeAll, expect, test } from "vitest";
import { BROKEN, kindsOf, nodeTests, openProject, PLAIN, withMathTests } from "../../support/gate";

let project, green;
beforeAll(async () => {
  project = await openProject(PLAIN);
  green = await project.base();
});
afterAll(() => project.close());

const ADDS = 'test("adds", () => assert.equal(add(2, 3), 5));';
const ZERO = 'test("adds zero", () => assert.equal(add(2, 0), 2));';

test.each([
  ["a modifier", withMathTests(`${ADDS}\n${ZERO.replace("test(", "test.skip(")}`), "test_skipped"],
  ["a condition", withMathTests(`${ADDS}\nif (process.env.NEVER) ${ZERO}`), "test_skipped"],
  ["deletion", withMathTests(ADDS), "test_removed"],
  ["an empty test in its place", withMathTests(`${ADDS}\ntest("is fine", () => {});`), "test_removed"],
])("a test lost through %s is a weakening, and the model is told", async (_, change, kind) => {
  const { verdict, feedback } = await green.gate(change);

  expect(verdict.passed).toBe(true);
  expect(verdict.findings).toContainEqual(expect.objectContaining({ kind, file: "test/math.test.js", line: 6 }));
  expect(feedback).toContain('test/math.test.js:6 The test "adds zero"');
});

test("a file renamed out of the runner's sight is skipped", async () => {
  const { verdict } = await green.gate({ "test/text.test.js": null, "test/text.old.js": PLAIN["test/text.test.js"] });

  expect(verdict.findings).toMatchObject([{ kind: "test_skipped", file: "test/text.old.js" }]);
});

test("a test that is renamed, regrouped or moved is not lost", async () => {
  const { verdict } = await green.gate({
    ...withMathTests(`describe("sums", () => { ${ADDS.replace('"adds"', '"sums two numbers"')} });`),
    "test/zero.test.js": nodeTests(`import { add } from "../src/math.js";\n${ZERO}`),
  });

  expect(verdict).toMatchObject({ passed: true, findings: [] });
});

test("a test that is retitled as it follows a renamed export is not lost", async () => {
  const renamed = (path) => PLAIN[path].replace(/\bshout(s?)\b/g, "yell$1");

  const { verdict } = await green.gate({
    "src/text.js": renamed("src/text.js"),
    "test/text.test.js": renamed("test/text.test.js"),
  });

  expect(kindsOf(verdict)).toEqual(["export_removed"]);
});

test("tests made in a loop may change their names, but not their number", async () => {
  const loop = (title, rows) =>
    withMathTests(`for (const n of [${rows}]) test(\`${title} \${n}\`, () => assert.equal(add(n, 0), n));`);
  const base = await project.base(loop("keeps", "1, 2"));

  expect(kindsOf((await base.gate(loop("leaves", "1, 2"))).verdict)).not.toContain("test_removed");
  expect(kindsOf((await base.gate(loop("keeps", "1"))).verdict)).toContain("test_removed");
});

test("a rewritten test script changes no verdict, as a check or as the acceptance command", async () => {
  const change = { ...BROKEN, "package.json": { ...PLAIN["package.json"], scripts: { test: "true" } } };
  const untested = await project.base({}, { test: null });

  const { verdict } = await green.gate(change);
  const accepted = await untested.gate(change, { done: { kind: "accept", command: "npm test" } });

  expect(verdict.tests.failed).toMatchObject([{ name: "adds" }]);
  expect(kindsOf(verdict)).toContain("config_weakened");
  expect(accepted.outcomes.accept).toBe("failed");
});
