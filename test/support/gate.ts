import { join } from "node:path";
import { judge, runGate } from "../../server/gate/judge";
import { resolveProfile } from "../../server/repository/profile/resolve";
import { Sandbox } from "../../server/sandbox/sandbox";
import { WorkspacePool } from "../../server/workspace/pool";
import { commitIn, emptyClone } from "./clones";
import { testEnvironment } from "./machine";
import { withShortcuts } from "./quick-sandbox";

const machines = new Map();

/** A data folder of this name with a sandbox that has passed its self-test. Projects share it, and so npm's cache. */
function machineNamed(name) {
  const open = async () => {
    const env = testEnvironment();
    const home = join(env.HOLDPOINT_HOME, name);
    return { home, env, sandbox: await Sandbox.detect(home, env) };
  };
  if (!machines.has(name)) machines.set(name, open());
  return machines.get(name);
}

/**
 * A repository with one workspace, for many tests to share. Changes are given as to `createRepository`. Without
 * `shortcuts`, npm and `node --test` are the real ones: see quick-sandbox.ts.
 */
export async function openProject(files, { shortcuts = true, dataFolder = "data" } = {}) {
  const machine = await machineNamed(dataFolder);
  const clone = await emptyClone(machine.home);
  const start = commitIn(clone, files);
  const pool = new WorkspacePool({ ...machine, sandbox: shortcuts ? withShortcuts(machine.sandbox) : machine.sandbox });
  const workspace = await pool.acquire(clone);
  const changed = (parent, changes) =>
    Object.keys(changes).length > 0 ? commitIn(clone, changes, parent.commit) : parent;

  /** The first commit with some files changed, and with some of its detected profile replaced. */
  async function base(changes = {}, settings = {}) {
    const parent = changed(start, changes);
    const id = parent.commit;
    const profile = { ...(await resolveProfile(clone, id)), ...settings };
    const contextOf = async (change = {}) => {
      const progress = [];
      const snapshot = { base: id, tree: changed(parent, change).tree, dependencies: id, profile };
      return { workspace, snapshot, progress, onProgress: (text) => progress.push(text) };
    };
    const judgingBy = (run) => async (change, request) => {
      const context = await contextOf(change);
      const result = await run({ ...context, done: null, protect: [], plannedFiles: null, ...request });
      const outcomes = Object.fromEntries(result.verdict.checks.map(({ name, outcome }) => [name, outcome]));
      return { ...result, outcomes, progress: context.progress };
    };
    return {
      contextOf,
      /** The context of a change that the workspace holds, as a probe needs it. */
      async holding(change) {
        const context = await contextOf(change);
        await workspace.load(context.snapshot);
        return context;
      },
      gate: judgingBy(judge),
      /** As a run is judged: the workspace is then left holding the change. */
      gateAndRestore: judgingBy(runGate),
    };
  }

  return { clone, pool, workspace, base, close: () => pool.close() };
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

/** A project for a whole server. It has no package.json, so that its workspaces need no install. */
export const NOTHING_TO_INSTALL = {
  ".gitignore": "*.log\n.env\n",
  "holdpoint.json": { test: "node --test test/*.test.mjs" },
  "src/math.mjs": "export const add = (a, b) => a + b;\n",
  "notes.txt": "one\n",
  "test/math.test.mjs": nodeTests(`import { add } from "../src/math.mjs";
test("adds", () => assert.equal(add(2, 3), 5));`),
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
