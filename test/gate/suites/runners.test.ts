import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { runSuite } from "../../../server/gate/suites/run-suite";
import { TreeUnderTest } from "../../../server/gate/tree-under-test";
import { kindsOf, openProject } from "../../support/gate";
import { WHOLE } from "../../support/sample";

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

const HOOK = 'describe("db", () => { beforeAll(() => { throw new Error("no database"); }); test("x", () => {}); });';
const LATE =
  'test("late", async () => { Promise.reject(new Error("nobody waits")); await new Promise((done) => setTimeout(done, 20)); });';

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

  // The gate treats every runner's report alike, and those of vitest and jest take seconds each.
  // The ways to exit 0 over a failure differ by runner, so those are always tried with each.
  const judged = test.runIf(WHOLE || runner === "node:test");

  test.runIf(runner !== "node:test")(
    "one run reports each way of failing, in the files that are selected",
    async () => {
      const files = {
        "src/math.js": source("const add = (a, b) => a - b;"),
        "test/unloadable.test.js": suite("const broken = ;"),
        "test/db.test.js": suite(`${HOOK}\ntest.skip("later", () => {});\n${runner === "vitest" ? LATE : ""}`),
      };
      const underTest = await TreeUnderTest.open(await base.holding(files));
      const [step] = await underTest.steps(underTest.snapshot.profile.test);

      const selection = { except: ["test/other.test.js"] };
      const { report, result } = await runSuite(underTest, step, { selection, timeoutMs: 200_000 });

      const failureIn = (file) => report.results.find((each) => each.file === file && each.status === "failed");
      const statusOf = (name) => report.results.find((each) => each.name === name).status;
      expect(report.complete).toBe(true);
      expect(report.files.sort()).toEqual(["test/db.test.js", MATH, "test/unloadable.test.js"]);
      expect(result.output).not.toContain("the other file ran");
      expect(failureIn(MATH)).toMatchObject({ kind: "test", name: "math > adds", asserted: true });
      expect(failureIn(MATH).message).toContain(`at ${MATH}:5\n`);
      expect(failureIn(MATH).message).toMatch(/expected: .*sum"?: 5.*\nactual: .*sum"?: -1/);
      expect([statusOf("math > adds zero"), statusOf("later")]).toEqual(["passed", "skipped"]);
      expect(failureIn("test/unloadable.test.js")).toMatchObject({
        kind: "fault",
        name: "",
        message: expect.stringMatching(/syntax|unexpected|pars/i),
      });
      expect(failureIn("test/db.test.js").message).toContain("no database");
      const said = JSON.stringify(report.results);
      if (runner === "vitest") expect(said).toContain("Unhandled error: nobody waits");
      expect(said).not.toMatch(/node:internal|holdpoint-test|\\u001b/);
    },
  );

  test.runIf(runner === "vitest")("a global set-up that throws is reported with its error", async () => {
    const underTest = await TreeUnderTest.open(
      await base.holding({
        "vitest.config.js": 'export default { test: { globalSetup: "set-up.js" } };\n',
        "set-up.js": 'export default () => { throw new Error("no database"); };\n',
      }),
    );
    const [step] = await underTest.steps(underTest.snapshot.profile.test);

    const { report } = await runSuite(underTest, step, { selection: { except: [] }, timeoutMs: 200_000 });

    expect(report.results).toMatchObject([{ kind: "fault", message: expect.stringContaining("no database") }]);
  });

  judged("a failure has its name, place, expected and actual value", async () => {
    const { verdict, feedback, failure } = await base.gate({ "src/math.js": source("const add = (a, b) => a - b;") });

    expect(verdict.tests).toMatchObject({ ran: 3, flaky: 0, failed: [{ name: "math > adds", file: MATH }] });
    expect(feedback).toContain(`FAIL ${MATH}: math > adds`);
    expect(feedback).toContain(`at ${MATH}:5\n`);
    expect(feedback).toMatch(/expected: .*sum"?: 5.*\n +actual: .*sum"?: -1/);
    expect(feedback).not.toMatch(/node_modules|node:internal|holdpoint-test/);
    expect(feedback).not.toContain("\x1b");
    expect(failure).toMatchObject({ stage: "tests", count: 1 });
  });

  judged("a new test is proven by running its file alone on the base's source", async () => {
    const { verdict, outputs } = await base.gate({
      "src/math.js": source("const add = (a, b = 0) => a + b;"),
      [MATH]: suite(`${ADDS}\ntest("adds nothing", () => expect(add(2)).toEqual(2));`),
    });

    expect(verdict).toMatchObject({ passed: true, tests: { ran: 4, proven: ["adds nothing"] }, findings: [] });
    const proof = outputs.find(({ name }) => name === "proof").text;
    expect(proof).toMatch(/adds nothing/);
    expect(proof).not.toMatch(/the other file ran|other\.test/);
  });

  judged("a suite that no longer loads fails, though no test does", async () => {
    const { verdict, feedback } = await base.gate({ "src/math.js": source("const add = (a, b) => a + ;") });

    expect(verdict).toMatchObject({ passed: false, tests: { ran: 1, failed: [{ file: MATH }] }, findings: [] });
    expect(feedback).toMatch(/syntax|unexpected|pars/i);
  });

  judged("a hook that throws fails, with its error", async () => {
    const { verdict, feedback } = await base.gate({ "test/db.test.js": suite(HOOK) });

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
    const { verdict, feedback } = await base.gate({ "test/late.test.js": suite(LATE) });

    expect(verdict.passed).toBe(false);
    expect(feedback).toContain("nobody waits");
  });

  judged("with every test gone, nothing has passed", async () => {
    const { verdict, feedback } = await base.gate({ test: null });

    expect(verdict).toMatchObject({ passed: false, tests: { ran: 0 } });
    expect(feedback).toContain("No test ran, though 3 did on the base.");
    expect(kindsOf(verdict).filter((kind) => kind === "test_removed")).toHaveLength(3);
  });
});

test("vitest's reporter passes over one error only: that the type check can't save its cache", async () => {
  const { default: Reporter } = await import("../../../server/gate/suites/reporters/vitest.mjs");
  const caught = [];
  const state = { catchError: ({ message }) => caught.push(message) };
  new Reporter().onInit({ state, config: { sequence: { sequencer: class {} } } });

  const unsaved = "error TS5033: Could not write file '/app/node_modules/vitest/dist/tsconfig.tmp.tsbuildinfo': EROFS";
  for (const message of [unsaved, "error TS2322"]) state.catchError(new Error(message));

  expect(caught).toEqual(["error TS2322"]);
});

test.runIf(WHOLE)(
  "vitest's own type check runs, though it can't save its cache among the read-only packages",
  async () => {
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
  },
);
