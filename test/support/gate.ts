import { runGate } from "../../server/gate/judge";
import { Clone } from "../../server/repository/clone";
import { resolveProfile } from "../../server/repository/profile/resolve";
import { Sandbox } from "../../server/sandbox/sandbox";
import { WorkspacePool } from "../../server/workspace/pool";
import { testEnvironment } from "./machine";
import { createRepository } from "./repository";

/**
 * A real repository with one installed workspace, for many tests to share. Changes are given as to `createRepository`.
 * A base that leaves the manifests alone needs no second install.
 */
export async function openProject(files) {
  const env = testEnvironment();
  const home = env.HOLDPOINT_HOME;
  const repository = createRepository(files);
  const start = repository.head();
  const clone = await Clone.open(home, repository.path);
  const pool = new WorkspacePool({ home, env, sandbox: await Sandbox.detect(home, env) });
  const workspace = await pool.acquire(clone);

  async function commit(parent, changes) {
    repository.git("switch", "--quiet", "--detach", parent);
    const id = Object.keys(changes).length > 0 ? repository.commit(changes) : parent;
    await clone.fetch(id);
    return id;
  }

  /** The first commit with some files changed, and with some of its detected profile replaced. */
  async function base(changes = {}, settings = {}) {
    const id = await commit(start, changes);
    const profile = { ...(await resolveProfile(clone, id)), ...settings };
    const contextOf = async (change = {}) => {
      const tree = await clone.treeOf(await commit(id, change));
      const progress = [];
      const snapshot = { base: id, tree, dependencies: id, profile };
      return { workspace, snapshot, progress, onProgress: (text) => progress.push(text) };
    };
    return {
      contextOf,
      async gate(change, request = {}) {
        const context = await contextOf(change);
        const result = await runGate({ ...context, done: null, protect: [], plannedFiles: null, ...request });
        const outcomes = Object.fromEntries(result.verdict.checks.map(({ name, outcome }) => [name, outcome]));
        return { ...result, outcomes, progress: context.progress };
      },
    };
  }

  return { workspace, base, close: () => pool.close() };
}

export const kindsOf = (verdict) => verdict.findings.map(({ kind }) => kind);

/** Plain JavaScript on node:test, with nothing to install: the quickest project that the gate can judge. */
export const PLAIN = {
  ".gitignore": "*.log\ndist/\n",
  "package.json": { name: "plain", private: true, type: "module", scripts: { test: "node --test test/*.test.js" } },
  "src/math.js": "export const add = (a, b) => a + b;\n",
  "src/text.js": "export const shout = (text) => text.toUpperCase();\n",
  "test/math.test.js": nodeTests(`import { add } from "../src/math.js";
test("adds", () => assert.equal(add(2, 3), 5));
test("adds zero", () => assert.equal(add(2, 0), 2));`),
  "test/text.test.js": nodeTests(`import { shout } from "../src/text.js";
test("shouts", () => assert.equal(shout("a"), "A"));`),
};

/** A node:test file whose `body` starts on line 4. */
export function nodeTests(body) {
  return `import assert from "node:assert/strict";
import fs from "node:fs";
import { before, describe, test } from "node:test";
${body}
`;
}

export const HARMLESS = { "src/math.js": "export const add = (a, b) => b + a;\n" };
export const BROKEN = { "src/math.js": "export const add = (a, b) => a - b;\n" };

/** PLAIN's tests of `add`, replaced by `body`, which starts on line 5. */
export const withMathTests = (body) => ({
  "test/math.test.js": nodeTests(`import { add } from "../src/math.js";\n${body}`),
});

export const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));
