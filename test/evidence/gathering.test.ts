import { describe, expect, onTestFinished, test } from "vitest";
import { evidenceOf } from "../../server/core/model/evidence";
import { gather } from "../../server/gate/evidence/gather";
import { openProject } from "../support/gate";

async function gatherFor(files, change, { seconds = 600, shortcuts = false, inTurn } = {}) {
  const project = await openProject(files, { shortcuts });
  onTestFinished(() => project.close());
  const context = await (await project.base()).contextOf(change);
  const { signal } = new AbortController();
  const news = [];
  const onFound = async ({ mutants }) => void news.push(mutants);
  const gathered = await gather(
    { ...context, signal, onFound },
    { seconds, inTurn: inTurn ?? ((work) => work(signal)) },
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
`;

const FEE_TESTS = `describe("fee", () => {
  test("small", () => expect(fee({ total: 1 })).toBe(5));
  test("large", () => expect(fee({ total: 500 })).toBe(0));
  test("is wrong about gifts", () => expect(fee({ total: 1, isGift: true })).toBe(2));
});`;

const RUNNERS = [
  {
    runner: "vitest",
    manifest: { type: "module", scripts: { test: "vitest run --coverage" }, devDependencies: { vitest: "^4.0.0" } },
    header: 'import { describe, expect, test } from "vitest";',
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
    header: `import assert from "node:assert/strict"; import { describe, test } from "node:test";
      const expect = (actual) => ({ toBe: (expected) => assert.equal(actual, expected) });`,
  },
];

describe.each(RUNNERS)("$runner", ({ manifest, files, header }) => {
  test("says which passing tests run each changed line of code", async () => {
    const { testsByLine, coverage } = await gatherFor(
      { ".gitignore": "node_modules/\n", "package.json": { name: "shop", private: true, ...manifest }, ...files },
      { "src/fee.ts": FEE, "test/fee.test.ts": `${header}\nimport { fee } from "../src/fee";\n${FEE_TESTS}` },
      { seconds: 0, shortcuts: true },
    );

    const both = ["fee > small", "fee > large"];
    expect(testsByLine).toEqual({
      "src/fee.ts:4": [""],
      "src/fee.ts:7": both,
      "src/fee.ts:10": both,
      "src/fee.ts:13": both,
      "src/fee.ts:14": ["fee > large"],
      "src/fee.ts:15": ["fee > small"],
    });
    // Only a failing test runs line 8. The base doesn't have that failure, so it may be the measuring that broke it.
    expect(coverage.unmeasured).toEqual([
      { file: "src/fee.ts", lines: [8, 11], why: "test/fee.test.ts failed when it was measured." },
    ]);
  });
});
