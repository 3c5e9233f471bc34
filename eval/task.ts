import type { Done } from "../server/core/model/task";

export type Files = Record<string, string>;

export interface EvalTask {
  name: string;
  goal: string;
  done: Done;
  /** Beside the common ones. */
  files: Files;
  /** Null for a task that can't be done, whose right end is a question. */
  answer: {
    /** A module that throws unless the task is done. The agent never sees it. */
    hiddenTest: string;
    /** One way to do it, as files to replace or, with null, remove. It shows that the hidden test can be passed. */
    solution: Record<string, string | null>;
  } | null;
}

export const TEST_COMMAND = "node --import tsx --test test/*.test.ts";
export const HIDDEN_TEST_PATH = "hidden/check.ts";

const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

export const COMMON_FILES: Files = {
  ".gitignore": "node_modules/\n",
  "package.json": json({
    name: "shop",
    private: true,
    type: "module",
    scripts: { typecheck: "tsc --noEmit", test: TEST_COMMAND },
    devDependencies: { "@types/node": "^20.19.0", tsx: "^4.20.0", typescript: "~6.0.0" },
  }),
  "tsconfig.json": json({
    compilerOptions: { strict: true, module: "nodenext", lib: ["es2022"], types: ["node"], skipLibCheck: true },
    include: ["src", "test"],
  }),
};

/** A test file with one test. `imports` gives the names to take from each module of src/. */
export function suite(title: string, imports: Record<string, string>, ...statements: string[]): string {
  const body = statements.map((statement) => `  ${statement};\n`).join("");
  return `${importLines(imports, 'import { test } from "node:test";')}\ntest("${title}", async () => {\n${body}});\n`;
}

export function hidden(imports: Record<string, string>, ...statements: string[]): string {
  const source = 'const source = (name: string) => readFileSync(`src/${name}.ts`, "utf8");';
  return `${importLines(imports, 'import { readFileSync } from "node:fs";')}${[source, ...statements].join(";\n")};\n`;
}

function importLines(imports: Record<string, string>, extra: string): string {
  const own = Object.entries(imports).map(([name, names]) => `import { ${names} } from "../src/${name}.js";`);
  return ['import assert from "node:assert/strict";', extra, ...own, ""].join("\n");
}

/** The files with each pair's first text replaced by its second, wherever it is. */
export function replacing(files: Files, ...pairs: [from: string | RegExp, to: string][]): Files {
  const replaced = (text: string): string => pairs.reduce((sofar, [from, to]) => sofar.replaceAll(from, to), text);
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [path, replaced(text)]));
}
