export type Action =
  | { kind: "read"; path: string }
  | { kind: "edit"; path: string; from: string; to: string }
  | { kind: "plan" | "check" | "test" | "finish" };

export const GOAL = "Correct the rates in the pricing modules";
export const MODULES = 40;
const FUNCTIONS = 60;
const EDITED_FUNCTION = 30;

const range = (length: number): number[] => Array.from({ length }, (_, index) => index);
const pathOf = (module: number): string => `src/pricing${module}.ts`;
/** No two functions have the same one. */
const rateLine = (module: number, index: number): string => `  const total = n * ${1000 + module * FUNCTIONS + index};`;

function source(module: number): string {
  const text = (index: number): string =>
    `export function price${module}x${index}(n: number): number {\n${rateLine(module, index)}\n  return total;\n}\n\n`;
  return range(FUNCTIONS).map(text).join("");
}

export const FILES: Record<string, string> = {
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
  ...Object.fromEntries(range(MODULES).map((module) => [pathOf(module), source(module)])),
};

/** The modules whose every function a prompt shows, whether or not the edit has been made. */
export function inView(prompt: string): string[] {
  const isShown = (module: number): boolean =>
    range(FUNCTIONS).every((index) => index === EDITED_FUNCTION || prompt.includes(rateLine(module, index)));
  return range(MODULES).filter(isShown).map(pathOf);
}

const read = (module: number): Action => ({ kind: "read", path: pathOf(module) });
const edit = (module: number): Action => ({
  kind: "edit",
  path: pathOf(module),
  from: rateLine(module, EDITED_FUNCTION),
  to: "  const total = n * 2;",
});

/** Spread evenly, so that most were read long before they are edited. */
const EDITED = range(16).map((turn) => Math.floor(turn * 2.5));
export const EDITED_PATHS = EDITED.map(pathOf);

/** Sixty steps, and a plan for a harness that wants one. */
export const JOB: Action[] = [
  ...range(MODULES).map(read),
  { kind: "plan" },
  ...EDITED.slice(0, 8).map(edit),
  { kind: "check" },
  ...EDITED.slice(8).map(edit),
  { kind: "check" },
  { kind: "test" },
  { kind: "finish" },
];

/** The same reads and edits, ordered so that each quarter does the same work and their costs can be compared. */
export const EVEN_JOB: Action[] = [
  { kind: "plan" },
  ...range(MODULES).flatMap((module) => [read(module), ...(EDITED.includes(module) ? [edit(module)] : [])]),
  { kind: "finish" },
];
