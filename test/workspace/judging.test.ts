import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { saveToFiles } from "../../server/config/stored-settings";
import { formatChange } from "../../server/gate/format";
import { Turns } from "../../server/gate/turns";
import { holdpoint } from "../support/cli";
import { HARMLESS, openProject, PLAIN } from "../support/gate";
import { canTestContainment, testEnvironment } from "../support/machine";
import { createRepository } from "../support/repository";

let project;
beforeAll(async () => {
  project = await openProject({
    ...PLAIN,
    ".gitignore": "dist/\n.next/\n",
    ".prettierrc": "{}\n",
    ".prettierignore": "vendor\n",
    "package.json": { ...PLAIN["package.json"], devDependencies: { prettier: "^3" } },
    "notes.md": "*  never formatted\n",
  });
});
afterAll(() => project.close());

describe("the formatter", () => {
  const format = async (change) => {
    const { files, problem } = await formatChange(await (await project.base()).contextOf(change));
    return { problem, files: Object.fromEntries([...files].map(([path, { bytes }]) => [path, String(bytes)])) };
  };

  test("rewrites changed files, but none that it ignores or that was unformatted on the base", async () => {
    const { files, problem } = await format({
      "src/math.js": "export const add = (a,b) => b+a\n",
      "--[id] it's $(x).js": "x( 1 )\n",
      "vendor/a.js": "x( 1 )\n",
      "notes.md": "*  never formatted\n*  still\n",
      "picture.bin": Buffer.of(0, 1),
      "src/text.js": null,
    });

    expect(problem).toBeNull();
    expect(files).toEqual({ ...HARMLESS, "--[id] it's $(x).js": "x(1);\n" });
  });

  test("says why it failed, and still does the other files", async () => {
    const { files, problem } = await format({ "a.js": "x( 1\n", "b.js": "x( 1 )\n" });

    expect(problem).toMatch(/exited with code 2[^]*a\.js: SyntaxError/);
    expect(files).toEqual({ "b.js": "x(1);\n" });
  });
});

describe("a change fails if it works only through", () => {
  test.each(["dist", ".next"])("what an earlier command left in %s", async (folder) => {
    const base = await project.base();
    const change = { "src/math.js": `export { add } from "../${folder}/math.mjs";\n` };
    await project.workspace.load((await base.contextOf(change)).snapshot);
    const left = await project.workspace.exec(
      `mkdir -p ${folder} && git show HEAD:src/math.js > ${folder}/math.mjs && npm test`,
    );
    expect(left.exitCode).toBe(0);

    expect((await base.gate(change)).feedback).toContain(`Cannot find module '${folder}/math.mjs'`);
  });

  test.runIf(canTestContainment())("an edit to node_modules", async () => {
    const base = await project.base();
    const change = { "src/math.js": 'export { add } from "../node_modules/prettier/math.mjs";\n' };
    await project.workspace.load((await base.contextOf(change)).snapshot);
    await project.workspace.exec("git show HEAD:src/math.js > node_modules/prettier/math.mjs");

    expect((await base.gate(change)).feedback).toContain("Cannot find module 'node_modules/prettier/math.mjs'");
  });
});

test("heavy checks take turns, and one that is cancelled while it waits gives up its place", async () => {
  const { workspace } = project;
  saveToFiles(workspace.machine.home, { settings: { parallelChecks: 2 } });
  const [started, progress, ends] = [[], [], {}];
  const cancel = new AbortController();
  const turns = new Turns(workspace.machine.home);
  const check = (name, signal) =>
    turns.take({ signal, onProgress: () => progress.push(name) }, () => {
      started.push(name);
      return new Promise((resolve) => (ends[name] = resolve));
    });
  const [a, b, c, d] = [check("a"), check("b"), check("c", cancel.signal), check("d")];
  await vi.waitFor(() => expect(started).toEqual(["a", "b"]));

  cancel.abort();
  await expect(c).rejects.toThrow("aborted");
  expect(started).toEqual(["a", "b"]);
  ends.a();
  await vi.waitFor(() => expect(started).toEqual(["a", "b", "d"]));

  expect(progress).toEqual(["c", "d"]);
  ends.b();
  ends.d();
  await Promise.all([a, b, d]);
});

test("`check` gives no verdict on a base whose generated code is missing, unless it is mended or accepted", async () => {
  const repository = createRepository({
    ".gitignore": "node_modules/\n",
    "package.json": { name: "app", devDependencies: { typescript: "~6.0.0" } },
    "tsconfig.json": { compilerOptions: { lib: ["es5"], types: [], skipLibCheck: true } },
    "a.ts": 'import { rows } from "./generated/client";\nexport const count: number = rows.length;\n',
    "b.ts": "export const one = 1;\n",
  });
  const env = testEnvironment();
  const check = (...flags) =>
    holdpoint(["check", "--repo", repository.path, "--base", "main", "--no-sandbox", ...flags], env);
  repository.write({ "b.ts": "export const two = 2;\n" });

  expect(await check()).toMatchObject({
    exitCode: 4,
    stderr: expect.stringMatching(/1 file can't resolve \.\/generated\/client[^]*--accept-base/),
  });
  expect((await check("--accept-base")).exitCode).toBe(0);
  repository.write({ "generated/client.ts": "export const rows = [1];\n" });
  expect((await check()).exitCode).toBe(0);
});
