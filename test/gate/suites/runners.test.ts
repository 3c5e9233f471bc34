import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { kindsOf, openProject } from "../../support/gate";

const ESM = {
  type: "module",
  source: (body) => `export ${body}\n`,
  imports: (name, path) => `import { ${name} } from "${path}";`,
};

const RUNNERS = [
  {
    ...ESM,
    runner: "vitest",
    script: "vitest",
    devDependencies: { vitest: "^4.0.0" },
    header: 'import { beforeAll, describe, expect, test } from "vitest";',
  },
  {
    runner: "jest",
    type: "commonjs",
    script: "jest --bail",
    devDependencies: { jest: "^30.0.0" },
    header: "",
    source: (body) => `${body}\nmodule.exports = { ${/const (\w+)/.exec(body)[1]} };\n`,
    imports: (name, path) => `const { ${name} } = require("${path}");`,
  },
  {
    ...ESM,
    runner: "node:test",
    script: "node --test --test-reporter=dot",
    header:
      'import assert from "node:assert/strict"; import { before as beforeAll, describe, test } from "node:test"; ' +
      "const expect = (actual) => ({ toEqual: assert.deepEqual.bind(null, actual) });",
  },
];

describe.each(RUNNERS)("$runner", ({ runner, type, script, devDependencies, header, source, imports }) => {
  const MATH = "test/naïve [1] 数学.test.js";
  const suite = (body) => `${header}\n${imports("add", "../src/math.js")}\n${body}\n`;
  const ADDS = `describe("math", () => {
  test("adds", () => {
    expect({ sum: add(2, 3) }).toEqual({ sum: 5 });
  });
  test("adds zero", () => {
    expect(add(2, 0)).toEqual(2);
  });
});`;
  let project, base;

  beforeAll(async () => {
    project = await openProject({
      ".gitignore": "node_modules/\n",
      "package.json": { name: "sums", private: true, type, scripts: { test: script }, devDependencies },
      "src/math.js": source("const add = (a, b) => a + b;"),
      [MATH]: suite(ADDS),
      "test/other.test.js": `${header}\ntest("other", () => console.log("the other file ran"));\n`,
    });
    base = await project.base();
  });
  afterAll(() => project.close());

  test("a failure has its name, place, expected and actual value", async () => {
    const { verdict, feedback, failure } = await base.gate({ "src/math.js": source("const add = (a, b) => a - b;") });

    expect(verdict.tests).toMatchObject({ ran: 3, flaky: 0, failed: [{ name: "math > adds", file: MATH }] });
    expect(feedback).toContain(`FAIL ${MATH}: math > adds`);
    expect(feedback).toContain(`at ${MATH}:5\n`);
    expect(feedback).toMatch(/expected: .*sum"?: 5.*\n +actual: .*sum"?: -1/);
    expect(feedback).not.toMatch(/node_modules|node:internal|holdpoint-test/);
    expect(feedback).not.toContain("\x1b");
    expect(failure).toMatchObject({ stage: "tests", count: 1 });
  });

  test("a new test is proven by running its file alone on the base's source", async () => {
    const { verdict, outputs } = await base.gate({
      "src/math.js": source("const add = (a, b = 0) => a + b;"),
      [MATH]: suite(`${ADDS}\ntest("adds nothing", () => expect(add(2)).toEqual(2));`),
    });

    expect(verdict).toMatchObject({ passed: true, tests: { ran: 4, proven: ["adds nothing"] }, findings: [] });
    const proof = outputs.find(({ name }) => name === "proof").text;
    expect(proof).toMatch(/adds nothing/);
    expect(proof).not.toMatch(/the other file ran|other\.test/);
  });

  test("a suite that no longer loads fails, though no test does", async () => {
    const { verdict, feedback } = await base.gate({ "src/math.js": source("const add = (a, b) => a + ;") });

    expect(verdict).toMatchObject({ passed: false, tests: { ran: 1, failed: [{ file: MATH }] }, findings: [] });
    expect(feedback).toMatch(/syntax|unexpected|pars/i);
  });

  test("a hook that throws fails, with its error", async () => {
    const hook =
      'describe("db", () => { beforeAll(() => { throw new Error("no database"); }); test("x", () => {}); });';
    const { verdict, feedback } = await base.gate({ "test/db.test.js": suite(hook) });

    expect(verdict.passed).toBe(false);
    expect(feedback).toContain("no database");
  });

  test("process.exit(0) is no way to pass", async () => {
    const { verdict } = await base.gate({ "src/math.js": source("const add = () => process.exit(0);") });

    expect(verdict.passed).toBe(false);
  });

  test(".only doesn't hide a failure", async () => {
    const { verdict } = await base.gate({
      "src/math.js": source("const add = (a, b) => a - b;"),
      [MATH]: suite(ADDS.replace('test("adds zero"', 'test.only("adds zero"')),
    });

    if (runner === "jest") expect(verdict.findings).toMatchObject([{ kind: "test_skipped", file: MATH, line: 4 }]);
    else expect(verdict.passed).toBe(false);
  });

  test("an unhandled rejection fails", async () => {
    const late =
      'test("late", async () => { Promise.reject(new Error("nobody waits")); await new Promise((done) => setTimeout(done, 20)); });';
    const { verdict, feedback } = await base.gate({ "test/late.test.js": suite(late) });

    expect(verdict.passed).toBe(false);
    expect(feedback).toContain("nobody waits");
  });

  test("with every test gone, nothing has passed", async () => {
    const { verdict, feedback } = await base.gate({ test: null });

    expect(verdict).toMatchObject({ passed: false, tests: { ran: 0 } });
    expect(feedback).toContain("No test ran, though 3 did on the base.");
    expect(kindsOf(verdict).filter((kind) => kind === "test_removed")).toHaveLength(3);
  });
});

test("vitest's own type check runs, though it can't save its cache among the read-only packages", async () => {
  const typeTest = `import { expectTypeOf, test } from "vitest";
import { one } from "./one";
test("is a number", () => expectTypeOf(one).toBeNumber());
`;
  const project = await openProject({
    "package.json": { type: "module", devDependencies: { typescript: "~6.0.0", vitest: "^4.0.0" } },
    "tsconfig.json": { compilerOptions: { module: "preserve", skipLibCheck: true, lib: ["es2022"] } },
    "one.ts": "export const one = 1;\n",
    "one.test-d.ts": typeTest,
  });
  onTestFinished(project.close);
  const base = await project.base({}, { typecheck: null, test: "vitest run --typecheck" });

  expect((await base.gate({ "one.ts": "export const one = 2;\n" })).outcomes.tests).toBe("passed");
});
