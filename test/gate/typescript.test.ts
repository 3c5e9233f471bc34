import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { probeTests, probeTypes } from "../../server/gate/probes";
import { kindsOf, openProject } from "../support/gate";
import { CALCULATOR } from "../support/repository";

const MATH = CALCULATOR["src/math.ts"];
const MATH_TEST = CALCULATOR["test/math.test.ts"];
const TSCONFIG = {
  ...CALCULATOR["tsconfig.json"],
  compilerOptions: { strict: true, module: "nodenext", lib: ["es5"], types: [], skipLibCheck: true },
};
/** Node's own types take longer to read than all the rest. */
const NODE_TYPES = `declare module "node:assert/strict" {
  const assert: { (value: unknown): void; equal(actual: unknown, expected: unknown): void };
  export default assert;
}
declare module "node:test" {
  export const test: { (name: string, body: () => void): void; skip: typeof test };
}
`;
const TYPES_ONLY = { test: null };
const WRONG = 'export const wrong: number = "text";\n';

describe("one package", () => {
  let project, green;
  beforeAll(async () => {
    project = await openProject({
      ...CALCULATOR,
      "tsconfig.json": TSCONFIG,
      "test/node.d.ts": NODE_TYPES,
      "src/loose.ts": "export const loose = (value: any) => value;\n",
      "test/other.test.ts": 'import { test } from "node:test";\n\ntest("other", () => {});\n',
    });
    green = await project.base();
  });
  afterAll(() => project.close());

  test("of 20 errors the change mends one, adds two and shifts every line", async () => {
    const errors = Array.from({ length: 20 }, (_, index) => `export const old${index}: number = "${index}";`);
    const base = await project.base({ "src/old.ts": errors.join("\n") });
    const shifted = ["", "// Every line has moved.", ...errors.slice(1)];

    const red = await base.gate({ "src/old.ts": [...shifted, WRONG, "missing();"].join("\n") });
    const mended = await base.gate({ "src/old.ts": shifted.join("\n") });

    expect(red.verdict.typeErrors).toMatchObject({
      introduced: [{ code: "TS2322", line: 22 }, { code: "TS2304" }],
      fixed: 1,
      preexisting: 19,
    });
    expect(red.outcomes).toEqual({ types: "failed", tests: "not_run" });
    expect(red.failure).toMatchObject({ stage: "types", count: 2 });
    expect(red.feedback).toContain(WRONG.trim());
    expect(red.feedback).not.toContain("old1");
    expect(mended.verdict.passed).toBe(true);
    expect(mended.outcomes).toEqual({ types: "preexisting", tests: "passed" });
    expect(mended.typeErrors.fixed).toMatchObject([{ context: errors[0] }]);
  });

  test("a changed file is unchecked if its import doesn't resolve, or if no compiler and no test sees it", async () => {
    const using = (call) => ({ "src/price.ts": `import { rate } from "./rates.js";\nexport const price = ${call};\n` });
    const base = await project.base(using("rate(1)"), TYPES_ONLY);

    const { verdict } = await base.gate({ ...using('rate("one", 2)'), "jobs/nightly.ts": WRONG });

    expect(verdict.findings).toMatchObject([
      {
        kind: "unchecked",
        file: "src/price.ts",
        line: 1,
        message: expect.stringContaining("`src/rates.js` doesn't resolve"),
      },
      { kind: "unchecked", file: "jobs/nightly.ts", message: expect.stringContaining("The type check leaves it out") },
    ]);
  });

  test("a syntax error is an earlier stage than a type error", async () => {
    expect((await green.gate({ "src/math.ts": `${MATH}const = ;\n` })).failure.stage).toBe("syntax");
  });

  test("a syntax error on the base doesn't let a new type error through", async () => {
    const base = await project.base({ "src/unparsed.ts": "export const = ;\n" }, TYPES_ONLY);

    expect((await base.gate({ "src/math.ts": MATH + WRONG })).verdict.passed).toBe(false);
    expect((await base.gate({ "src/unparsed.ts": "export {};\n" })).verdict.passed).toBe(true);
  });

  test("every way round the checks is a finding", async () => {
    const { verdict, feedback } = await green.gate({
      "src/math.ts": `${MATH}// @ts-ignore\n${WRONG}`,
      "test/math.test.ts": `${MATH_TEST.replace('test("adds"', 'test.skip("adds"')}test("stays", () => assert(add(1, 1)));\n`,
      "test/other.test.ts": null,
      "tsconfig.json": {
        ...TSCONFIG,
        compilerOptions: { ...TSCONFIG.compilerOptions, strict: false },
        exclude: ["src/loose.ts"],
      },
    });

    expect(verdict.passed).toBe(true);
    expect(kindsOf(verdict)).toEqual(
      expect.arrayContaining(["suppression", "test_skipped", "test_removed", "config_weakened"]),
    );
    expect(feedback).toContain("src/math.ts:4");
    expect(feedback).toContain("strict");
    expect(feedback).toContain("tsconfig.json The type check no longer covers src/loose.ts.");
  });

  test("a rewritten type-check script changes no verdict", async () => {
    const manifest = CALCULATOR["package.json"];

    const { verdict } = await green.gate({
      "package.json": { ...manifest, scripts: { ...manifest.scripts, typecheck: "true" } },
      "src/math.ts": MATH + WRONG,
    });

    expect(verdict).toMatchObject({ passed: false, typeErrors: { introduced: [{ code: "TS2322" }] } });
    expect(kindsOf(verdict)).toContain("config_weakened");
  });

  test("a directive in a string, a renamed test and an old any on a moved line are no findings", async () => {
    const { verdict } = await green.gate({
      "src/loose.ts": 'export const hint = "// @ts-ignore";\n\nexport const loose = (value: any) => value;\n',
      "test/math.test.ts": null,
      "test/sums.test.ts": MATH_TEST.replace('"adds"', '"sums"'),
    });

    expect(verdict).toMatchObject({ passed: true, findings: [] });
  });

  test("paths with spaces, brackets and other scripts keep their names", async () => {
    const source = "src/my (new) [id] 数学.ts";
    const suite = "test/naïve [1] (a).test.ts";

    const mistyped = await green.gate({ [source]: WRONG });
    const failing = await green.gate({ [suite]: MATH_TEST.replace("5)", "6)") });

    expect(mistyped.verdict).toMatchObject({
      files: [{ path: source, added: 1, removed: 0 }],
      typeErrors: { introduced: [{ file: source, line: 1 }] },
    });
    expect(failing.verdict.tests.failed).toMatchObject([
      { file: suite, message: expect.stringContaining(`at ${suite}:6`) },
    ]);
  });

  test("a test of types is proven by the compiler", async () => {
    const { verdict } = await green.gate(
      {
        "src/math.ts": `${MATH}export type Sum = number;\n`,
        "test/math.test.ts": `${MATH_TEST}test("has a type", () => {\n  add(1, 1) satisfies import("../src/math.js").Sum;\n});\n`,
      },
      { done: { kind: "expect", text: "A sum has a type of its own" } },
    );

    expect(verdict).toMatchObject({ passed: true, tests: { proven: ["has a type"] } });
  });

  test("the type probe tells only the new errors, of everything or under a path", async () => {
    const base = await project.base({ "src/old.ts": "export const old: string = 1;\n" }, TYPES_ONLY);
    const context = await base.holding({ "src/math.ts": MATH + WRONG });

    expect(await probeTypes(context)).toMatchObject({ passed: false, errors: [{ file: "src/math.ts", line: 4 }] });
    expect(await probeTypes({ ...context, path: "./src/" })).toMatchObject({ passed: false });
    expect(await probeTypes({ ...context, path: "test" })).toMatchObject({ passed: true, errors: [] });
    expect(await probeTypes({ ...context, path: "nowhere" })).toMatchObject({
      passed: false,
      feedback: expect.stringContaining("There is no file at nowhere"),
    });
    const outside = await base.holding({ "tools/stray.ts": WRONG });
    expect((await probeTypes(outside)).feedback).toContain("It doesn't cover tools/stray.ts.");
  });

  test("errors are found in the projects that a root with no files refers to", async () => {
    const base = await project.base(
      {
        "tsconfig.json": { files: [], references: [{ path: "./tsconfig.app.json" }] },
        "tsconfig.app.json": { compilerOptions: { ...TSCONFIG.compilerOptions, noEmit: true }, include: ["src"] },
      },
      TYPES_ONLY,
    );

    const { verdict } = await base.gate({ "src/math.ts": MATH + WRONG });

    expect(verdict).toMatchObject({ passed: false, typeErrors: { introduced: [{ file: "src/math.ts" }] } });
  });
});

describe("a workspace where b imports a", () => {
  const member = (name, extra) => ({
    [`packages/${name}/package.json`]: {
      name,
      version: "1.0.0",
      type: "module",
      exports: "./index.js",
      scripts: { typecheck: "tsc --noEmit", test: "node --test *.test.js" },
      ...extra,
    },
    [`packages/${name}/node.d.ts`]: NODE_TYPES,
    [`packages/${name}/tsconfig.json`]: { compilerOptions: { ...TSCONFIG.compilerOptions, checkJs: true } },
  });
  const suite = (name, check) =>
    `import assert from "node:assert/strict";\nimport { test } from "node:test";\nimport { ${name} } from "./index.js";\ntest("works", () => assert(${check}));\n`;
  let project, base;

  beforeAll(async () => {
    project = await openProject({
      ".gitignore": "node_modules/\n",
      "package.json": {
        private: true,
        workspaces: ["packages/*"],
        scripts: { test: "npm test --workspaces" },
        devDependencies: { typescript: "~6.0.0" },
      },
      ...member("a"),
      "packages/a/index.js": "export const one = 1;\nexport const two = 2;\n",
      "packages/a/a.test.js": suite("one", "one === 1"),
      ...member("b", { dependencies: { a: "*" } }),
      "packages/b/index.js": 'import { two } from "a";\nexport const four = 2 * two;\n',
      "packages/b/b.test.js": suite("four", "four === 4"),
    });
    base = await project.base();
  });
  afterAll(() => project.close());

  test("removing a's export shows as an error in b", async () => {
    const { verdict } = await base.gate({ "packages/a/index.js": "export const one = 1;\n" });

    expect(verdict.typeErrors.introduced).toMatchObject([{ file: "packages/b/index.js", code: "TS2305" }]);
  });

  test("changing a's behaviour fails b's test, in the gate and among the related tests", async () => {
    const change = { "packages/a/index.js": "export const one = 1;\nexport const two = 3;\n" };
    const found = { ran: 2, failed: [{ name: "works", file: "packages/b/b.test.js" }] };

    expect((await base.gate(change)).verdict.tests).toMatchObject(found);
    expect(await probeTests(await base.holding(change))).toMatchObject(found);
  });
});
