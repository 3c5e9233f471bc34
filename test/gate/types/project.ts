import { join } from "node:path";
import { checkTypes } from "../../../server/compiler/check";
import { Clone } from "../../../server/repository/clone";
import { resolveProfile } from "../../../server/repository/profile/resolve";
import { Sandbox } from "../../../server/sandbox/sandbox";
import { WorkspacePool } from "../../../server/workspace/pool";
import { temporaryFolder, testEnvironment } from "../../support/machine";
import { createRepository } from "../../support/repository";

// A small library of built-in types keeps each cold check short.
export const OPTIONS = {
  strict: true,
  target: "es2022",
  module: "nodenext",
  lib: ["es5"],
  types: [],
  skipLibCheck: true,
};

export const manifest = (version, extra = {}) => ({
  private: true,
  devDependencies: { typescript: version },
  ...extra,
});

/** An installed workspace, in a folder with an awkward name, that can be given any files on top of its base. */
export async function openProject(files) {
  const env = testEnvironment();
  const home = join(temporaryFolder("data"), "my data (1)");
  const repository = createRepository({ ".gitignore": "node_modules/\n", ...files });
  const base = repository.head();
  const clone = await Clone.open(home, repository.path);
  await clone.fetch(base);
  const pool = new WorkspacePool({ home, env, sandbox: await Sandbox.detect(home, env) });
  const workspace = await pool.acquire(clone);
  const profile = await resolveProfile(clone, base);

  async function load(changes = {}, settings = {}) {
    const contents = Object.entries(changes).map(([path, content]) => {
      const text = typeof content === "string" ? content : JSON.stringify(content, null, 2);
      return [path, content === null ? null : { mode: "100644", bytes: Buffer.from(text) }];
    });
    const tree = await clone.writeTree(base, new Map(contents));
    const snapshot = { base, tree, dependencies: base, profile: { ...profile, ...settings } };
    await workspace.load(snapshot);
    return snapshot;
  }
  const check = async (changes, settings, options) => checkTypes(workspace, await load(changes, settings), options);
  return { clone, pool, workspace, load, check, close: () => pool.close() };
}

export const places = (report) => report.diagnostics.map(({ file, line, code }) => `${file}:${line} ${code}`);
