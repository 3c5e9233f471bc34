import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { temporaryFolder } from "./machine";

/** A real git repository. Files are given as text, bytes, an object to store as JSON, or null to delete. */
export function createRepository(files = {}, path = temporaryFolder("repo")) {
  mkdirSync(path, { recursive: true });
  // A test's process is large, so a shell starts several commands in less time than it takes to start a second.
  const shell = (script, ...args) =>
    execFileSync("sh", ["-ec", script, "sh", ...args], { cwd: path, encoding: "utf8", stdio: "pipe" }).trim();
  const repository = {
    path,
    git: (...args) =>
      execFileSync("git", ["-C", path, ...args], { encoding: "utf8", stdio: "pipe" }).replace(/\n$/, ""),
    read: (file) => readFileSync(join(path, file), "utf8"),
    write(changes) {
      for (const [file, content] of Object.entries(changes)) {
        const absolute = join(path, file);
        if (content === null) {
          rmSync(absolute, { recursive: true });
          continue;
        }
        mkdirSync(dirname(absolute), { recursive: true });
        const raw = typeof content === "string" || Buffer.isBuffer(content);
        writeFileSync(absolute, raw ? content : `${JSON.stringify(content, null, 2)}\n`);
      }
    },
    commit(changes = {}, message = "Change files") {
      repository.write(changes);
      const commit = 'git -c maintenance.auto=false commit --quiet --allow-empty --message "$1"';
      return shell(`git add --all; ${commit}; git rev-parse HEAD`, message);
    },
    /** Puts `main` at this commit, and removes every other file. */
    restore: (commit) => shell('git checkout --quiet --force -B main "$1"; git clean -ffdxq', commit),
    head: (ref = "HEAD") => repository.git("rev-parse", ref),
  };
  repository.git("init", "--quiet", "--initial-branch=main");
  appendFileSync(join(path, ".git/config"), "[user]\n\tname = Test User\n\temail = user@example.com\n");
  if (Object.keys(files).length > 0) repository.commit(files, "Start");
  return repository;
}

/** A small green project: TypeScript, and node:test through tsx. */
export const CALCULATOR = {
  ".gitignore": "node_modules/\n*.log\n",
  "package.json": {
    name: "calculator",
    private: true,
    type: "module",
    scripts: { typecheck: "tsc --noEmit", test: "node --import tsx --test test/*.test.ts" },
    devDependencies: { "@types/node": "^20.0.0", tsx: "^4.0.0", typescript: "~6.0.0" },
  },
  "tsconfig.json": {
    compilerOptions: { strict: true, module: "nodenext", lib: ["es2022"], types: ["node"], skipLibCheck: true },
    include: ["src", "test"],
  },
  "src/math.ts": "export function add(a: number, b: number): number {\n  return a + b;\n}\n",
  "test/math.test.ts": `import assert from "node:assert/strict";
import { test } from "node:test";
import { add } from "../src/math.js";

test("adds", () => {
  assert.equal(add(2, 3), 5);
});
`,
};
