export type Action =
  | { kind: "read"; path: string }
  | { kind: "edit"; path: string; from: string; to: string }
  | { kind: "check" | "test" | "finish" };

export interface Job {
  files: Record<string, string>;
  actions: Action[];
}

export const GOAL = "Correct the rates in the pricing modules";

const PROJECT = {
  ".gitignore": "node_modules/\n",
  "package.json": JSON.stringify({
    type: "module",
    scripts: { typecheck: "tsc --noEmit", test: "node --import tsx --test test/*.test.ts" },
    devDependencies: { "@types/node": "20", tsx: "4", typescript: "6.0" },
  }),
  "tsconfig.json": JSON.stringify({
    compilerOptions: { strict: true, module: "nodenext", lib: ["es2022"], types: ["node"], skipLibCheck: true },
    include: ["src", "test"],
  }),
  "test/pricing.test.ts": `import assert from "node:assert/strict";
import { test } from "node:test";
import { price0x0 } from "../src/pricing0.js";

test("nothing costs nothing", () => assert.equal(price0x0(0), 0));
`,
};

const pathOf = (module: number): string => `src/pricing${module}.ts`;
const range = (length: number): number[] => Array.from({ length }, (_, index) => index);
const rateLine = (module: number, index: number): string => `  const total = n * ${1000 + module * 60 + index};`;

function modules(count: number, functions: number): Record<string, string> {
  const text = (module: number, index: number): string =>
    `export function price${module}x${index}(n: number): number {\n${rateLine(module, index)}\n  return total;\n}\n\n`;
  return Object.fromEntries(
    range(count).map((module) => [
      pathOf(module),
      range(functions)
        .map((index) => text(module, index))
        .join(""),
    ]),
  );
}

const read = (module: number): Action => ({ kind: "read", path: pathOf(module) });
const edit = (module: number, from: string, to: string): Action => ({ kind: "edit", path: pathOf(module), from, to });

const BROKEN = '  const total = "free";';

/** Nine files: read three, make an edit with a type error, check, mend it, test, finish. */
export const SHORT: Job = {
  files: { ...PROJECT, ...modules(5, 3) },
  actions: [
    ...range(3).map(read),
    edit(0, rateLine(0, 1), BROKEN),
    { kind: "check" },
    edit(0, BROKEN, "  const total = n * 2;"),
    { kind: "test" },
    { kind: "finish" },
  ],
};

/** Spread evenly, so that most were read long before they are edited. */
const edits = range(16)
  .map((turn) => Math.floor(turn * 2.5))
  .map((module) => edit(module, rateLine(module, 30), "  const total = n * 2;"));

/** Sixty steps: read 40 modules of 60 five-line functions, edit a line in 16 of them, check twice, test, finish. */
export const LONG: Job = {
  files: { ...PROJECT, ...modules(40, 60) },
  actions: [
    ...range(40).map(read),
    ...edits.slice(0, 8),
    { kind: "check" },
    ...edits.slice(8),
    { kind: "check" },
    { kind: "test" },
    { kind: "finish" },
  ],
};

/** A thousand steps: each edit follows a read of its module. */
export const ENDLESS: Job = {
  files: LONG.files,
  actions: [
    ...range(500).flatMap((turn) => {
      const [module, index] = [turn % 40, Math.floor(turn / 40)];
      return [read(module), edit(module, rateLine(module, index), `  const total = n * ${turn};`)];
    }),
    { kind: "finish" },
  ],
};
