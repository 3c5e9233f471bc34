import { describe, expect, onTestFinished, test } from "vitest";
import { evidenceOf } from "../../server/core/model/evidence";
import { knowBase } from "../../server/gate/baseline";
import { gather } from "../../server/gate/evidence/gather";
import { HARMLESS, inFolder, nodeTests, openProject, PLAIN } from "../support/gate";

async function gatherFor(files, change, { seconds = 600 } = {}) {
  const project = await openProject(files);
  onTestFinished(() => project.close());
  const context = await (await project.base()).contextOf(change);
  const { signal } = new AbortController();
  const news = [];
  const onFound = async ({ mutants }) => void news.push(mutants);
  const gathered = await gather(
    { ...context, signal, onFound },
    { seconds, hangMarginMs: 3000, inTurn: (work) => work(signal) },
  );
  const { lines, tests } = gathered.coverage;
  const testsByLine = Object.fromEntries(
    lines.map(({ file, line, tests: some }) => [`${file}:${line}`, some.map((index) => tests[index].name)]),
  );
  return { ...gathered, evidence: evidenceOf(gathered), testsByLine, news };
}

const FEE = `import type { Order } from "./order";

// Large orders go free.
export const LIMIT: number = 100;

export function fee(order: Order): number {
  if (order.isGift) {
    return 1;
  }
  if (order.total < 0) {
    throw new Error("negative");
  }
  return order.total > LIMIT
    ? 0
    : 5;
}

export class Rates {
  static low = 1;
  rate = 2;
  static high = 3;
}

export function close(isEarly?: boolean) {
  if (isEarly)
    return 1;
  return 2;
}
`;

const FEE_TESTS = `describe("fee", () => {
  test("small", () => expect(fee({ total: 1 })).toBe(5));
  test("large", () => expect(fee({ total: 500 })).toBe(0));
  test("is wrong about gifts", () => expect(fee({ total: 1, isGift: true })).toBe(2));
});
afterAll(() => void close());`;

const RUNNERS = [
  {
    runner: "vitest",
    manifest: { type: "module", scripts: { test: "vitest run --coverage" }, devDependencies: { vitest: "^4.0.0" } },
    header: 'import { afterAll, describe, expect, test } from "vitest";',
  },
  {
    runner: "jest",
    manifest: {
      scripts: { test: "jest --coverage" },
      devDependencies: { jest: "^30.0.0", typescript: "^6.0.0" },
      jest: { transform: { "\\.ts$": "./transform.cjs" } },
    },
    files: {
      "transform.cjs": `exports.process = (text, fileName) => ({
        code: require("typescript").transpileModule(text, { fileName, compilerOptions: { module: "commonjs", inlineSourceMap: true } }).outputText,
      });`,
    },
    header: "",
  },
  {
    runner: "node:test",
    manifest: {
      type: "module",
      scripts: { test: "node --import tsx --test test/*.test.ts" },
      devDependencies: { tsx: "^4.0.0" },
    },
    header: `import assert from "node:assert/strict"; import { after as afterAll, describe, test } from "node:test";
      const expect = (actual) => ({ toBe: (expected) => assert.equal(actual, expected) });`,
  },
];

describe.each(RUNNERS)("$runner", ({ manifest, files, header }) => {
  test("says which passing tests run each changed line of code", async () => {
    const { testsByLine, coverage } = await gatherFor(
      { ".gitignore": "node_modules/\n", "package.json": { name: "shop", private: true, ...manifest }, ...files },
      { "src/fee.ts": FEE, "test/fee.test.ts": `${header}\nimport { close, fee } from "../src/fee";\n${FEE_TESTS}` },
      { seconds: 0 },
    );

    const both = ["fee > small", "fee > large"];
    expect(testsByLine).toEqual({
      "src/fee.ts:4": [""],
      "src/fee.ts:7": both,
      "src/fee.ts:10": both,
      "src/fee.ts:13": both,
      "src/fee.ts:14": ["fee > large"],
      "src/fee.ts:15": ["fee > small"],
      "src/fee.ts:19": [""],
      "src/fee.ts:21": [""],
      "src/fee.ts:25": [""],
      "src/fee.ts:27": [""],
    });
    // Only a failing test runs line 8. The base doesn't have that failure, so it may be the measuring that broke it.
    expect(coverage.unmeasured).toEqual([
      { file: "src/fee.ts", lines: [8, 11, 20, 26], why: "test/fee.test.ts failed when it was measured." },
    ]);
  });
});

const withTests = (imports, body) => nodeTests(`import { ${imports} } from "../src/rules.js";\n${body}`);
const TYPED = {
  ...PLAIN,
  ".gitignore": "node_modules/\ndist/\n",
  "package.json": {
    ...PLAIN["package.json"],
    scripts: { ...PLAIN["package.json"].scripts, typecheck: "tsc" },
    devDependencies: { typescript: "^7.1.0" },
  },
  "tsconfig.json": {
    compilerOptions: { strict: true, checkJs: true, noEmit: true, types: [] },
    include: ["src/rules.js"],
  },
};

test("a fault survives a loose test and no exact one, a hang is caught, and what the compiler rejects is not counted", async () => {
  const rules = `/** @param {number} age */
export function isAdult(age) {
  return age > 17;
}
/** @param {number} age */
export function isChild(age) {
  return age < 13;
}
/** @param {string | null} name */
export function lengthOf(name) {
  const size = name ? name.length : 0;
  for (let left = size; left; ) left -= 1;
  return Number(size);
}
export function unused() {
  return 1;
}
`;
  const tests = `test("adults", () => assert.deepEqual([5, 40].map(isAdult), [false, true]));
test("children", () => assert.deepEqual([12, 13].map(isChild), [true, false]));
test("lengths", () => assert.equal(lengthOf("ab"), 2));`;

  const { evidence, news } = await gatherFor(
    { ...TYPED, "src/rules.js": "export {};\n" },
    { "src/rules.js": rules, "test/rules.test.js": withTests("isAdult, isChild, lengthOf", tests) },
  );

  const survived = [{ file: "src/rules.js", line: 3, change: "`>=` in place of `>`" }];
  expect(evidence).toEqual({
    lines: 6,
    unrun: [{ file: "src/rules.js", line: 16 }],
    mutants: { tried: 5, untried: 0, survived },
    unmeasured: [],
  });
  // The sixth negates `name`, which the compiler then knows may be null.
  expect([news[0], news.at(-1)]).toEqual([{ tried: 0, untried: 6, survived: [] }, evidence.mutants]);
});

test("a line that only an old failure runs is unrun, one that a started program runs is not, and a moved one isn't changed", async () => {
  const started = `import { execFileSync } from "node:child_process";
test("the command", () => assert.equal(execFileSync(process.execPath, ["src/main.js"]).toString(), "hi\\n"));`;
  const moved = Array.from(
    { length: 9 },
    (_, index) => `export const f${index} = () => {\r\n  return ${index};\r\n};\r\n`,
  ).join("");
  const project = await openProject({
    ...PLAIN,
    "src/main.js": 'console.log("hi");\n',
    "src/old.js": moved,
    "src/rules.js": "export function broken() {\n  return 1;\n}\n",
    "test/main.test.js": nodeTests(started),
    "test/rules.test.js": withTests(
      "broken",
      'test("red", () => assert.equal(broken(), 0));\ntest("green", () => {});',
    ),
  });
  onTestFinished(() => project.close());
  const context = await (
    await project.base()
  ).contextOf({
    "src/main.js": '\ufeffconst word = "hi";\r\nconsole.log(word);\r\n',
    "src/old.js": null,
    "src/new.js": moved.replace("return 4", "return 44"),
    "src/rules.js": "export function broken() {\n  return 2;\n}\n",
  });
  await knowBase(context);
  const { signal } = new AbortController();

  const gathered = await gather({ ...context, signal }, { seconds: 0, inTurn: (work) => work(signal) });

  expect(gathered.coverage.tests).toEqual([{ file: "test/main.test.js", name: "the command" }]);
  expect(evidenceOf(gathered)).toMatchObject({
    lines: 4,
    unrun: [
      { file: "src/new.js", line: 14 },
      { file: "src/rules.js", line: 2 },
    ],
    unmeasured: [],
  });
});

test("tests that run a build are measured through its source map, and each fault is built", async () => {
  const scripts = { test: "tsc && node --test test/*.test.js" };
  const compilerOptions = { outDir: "dist", rootDir: "src", sourceMap: true, types: [] };
  const tests =
    'import { isAdult } from "../dist/age.js";\ntest("adults", () => assert.deepEqual([17, 18].map(isAdult), [false, true]));';

  const { evidence, testsByLine } = await gatherFor(
    {
      ".gitignore": TYPED[".gitignore"],
      "package.json": { ...TYPED["package.json"], scripts },
      "tsconfig.json": { compilerOptions, include: ["src"] },
      "src/age.ts": "export {};\n",
    },
    {
      "src/age.ts": "type Age = number;\nexport function isAdult(age: Age): boolean {\n  return age > 17;\n}\n",
      "test/age.test.js": nodeTests(tests),
    },
  );

  expect(testsByLine).toEqual({ "src/age.ts:3": ["adults"] });
  expect(evidence.mutants).toEqual({ tried: 2, untried: 0, survived: [] });
});

test("a test that stops short of an operator's line may still catch its fault, and product code is known by its use", async () => {
  const calling = (name, first) =>
    withTests("both", `test("${name}", () => assert.equal(both(${first}, true), ${first}));`);
  const { evidence, coverage } = await gatherFor(PLAIN, {
    "e2e/shop.spec.js": 'import "@playwright/test";\n',
    "src/tools/alone.js": "export default 1;\n",
    "src/rules.js": 'import "../lib/tools/used.js";\nexport function both(a, b) {\n  return Boolean(a\n    && b);\n}\n',
    "lib/tools/used.js": "export function used() {\n  return 1;\n}\n",
    "app/docs/page.js": "export default 1;\n",
    "tools/unused.js": "export default 1;\n",
    "test/yes.test.js": calling("yes", true),
    "test/no.test.js": calling("no", false),
  });

  expect(evidence).toMatchObject({
    unrun: [
      { file: "app/docs/page.js", line: 1 },
      { file: "lib/tools/used.js", line: 2 },
      { file: "src/tools/alone.js", line: 1 },
    ],
    mutants: { tried: 1, survived: [] },
  });
  expect(coverage.hasBrowserTests).toBe(true);
});

test.each([
  [
    "a build with no source map",
    'fs.cpSync("src/main.js", "dist/main.js");\ntest("runs", () => import(`../dist/${"main"}.js`));',
    "no source map",
  ],
  [
    "a program that is killed",
    `import { spawn } from "node:child_process";
test("runs", () => { const child = spawn(process.execPath, ["src/main.js"]); child.kill("SIGKILL"); });`,
    "a program that is killed",
  ],
])("what tests may run as %s is not measured, and not unrun", async (_, tests, why) => {
  const change = { "src/main.js": "export const one = 1;\n", "test/main.test.js": nodeTests(tests) };

  const { coverage } = await gatherFor(PLAIN, change, { seconds: 0 });

  expect(coverage.unmeasured).toEqual([{ file: "src/main.js", lines: [1], why: expect.stringContaining(why) }]);
});

test("a test that imports the code by an alias unlike its path is measured too", async () => {
  const { testsByLine } = await gatherFor(
    {
      ...PLAIN,
      "package.json": { ...PLAIN["package.json"], imports: { "#sums": "./src/math.js" } },
      "test/math.test.js": PLAIN["test/math.test.js"].replace("../src/math.js", "#sums"),
    },
    HARMLESS,
    { seconds: 0 },
  );

  expect(testsByLine).toEqual({ "src/math.js:1": ["adds", "adds zero", ""] });
});

test("a runner that gives no coverage leaves lines not measured, and markup is never measured", async () => {
  const { evidence, coverage } = await gatherFor(
    { ...PLAIN, "package.json": { ...PLAIN["package.json"], scripts: { test: "node test/all.js" } } },
    {
      "src/math.js": "export const add = (a, b) => b + a;\n",
      "src/Card.vue": "<script setup>\nconst a = 1;\n</script>\n<template>\n<p />\n</template>\n",
    },
  );

  expect(evidence).toBeNull();
  expect(coverage.unmeasured).toEqual([
    { file: "src/Card.vue", lines: [4, 5, 6], why: "Markup is not measured." },
    { file: "src/Card.vue", lines: [2], why: "node test/all.js gives no coverage." },
    { file: "src/math.js", lines: [1], why: "node test/all.js gives no coverage." },
  ]);
});

test("a package with commands of its own is measured by those, and one that can't be built leaves its lines in doubt", async () => {
  const broken = { name: "broken", type: "module", scripts: { test: "node absent.js && node --test test/*.test.js" } };
  const { testsByLine, evidence } = await gatherFor(
    { ...PLAIN, ...inFolder("good", PLAIN), ...inFolder("bad", { ...PLAIN, "package.json": broken }) },
    {
      "good/src/math.js": "export const add = (a, b) => b + a;\n",
      "bad/src/math.js": "export const add = (a, b) => b + a;\n",
    },
  );

  expect(testsByLine).toEqual({ "good/src/math.js:1": ["adds", "adds zero", ""] });
  expect(evidence).toMatchObject({
    mutants: { tried: 2, survived: [] },
    unmeasured: [{ file: "bad/src/math.js", lines: [1], why: expect.stringContaining("node absent.js failed") }],
  });
});

test("a test file that passes only after another catches nothing", async () => {
  const { evidence } = await gatherFor(
    {
      ...PLAIN,
      "package.json": {
        ...PLAIN["package.json"],
        scripts: { test: "node --test --test-concurrency=1 test/[ab].test.js" },
      },
    },
    {
      "src/rules.js": "export function isAdult(age) {\n  return [age > 17];\n}\n",
      "test/a.test.js": withTests("isAdult", 'test("seeds", () => fs.writeFileSync("seed.log", isAdult.name));'),
      "test/b.test.js": withTests("isAdult", 'test("needs it", () => void isAdult(fs.readFileSync("seed.log")));'),
    },
  );

  expect(evidence.mutants).toEqual({ tried: 0, untried: 2, survived: [] });
});
