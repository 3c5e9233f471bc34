import { readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import which from "which";
import { check as checkRepository } from "../../server/cli/check/command";
import { tryToOwn } from "../../server/config/ownership";
import { ShownVerdict } from "../../server/core/model/evidence";
import { nodeTests, NOTHING_TO_INSTALL } from "../support/gate";
import { temporaryFolder, testEnvironment } from "../support/machine";
import { createRepository } from "../support/repository";

const BIN = join(import.meta.dirname, "../../dist/holdpoint.js");
const env = testEnvironment();

/** The built command. `--no-sandbox` changes nothing on a machine that has one. */
function check(cwd, args, variables = {}) {
  return execa(process.execPath, [BIN, "check", ...args], {
    cwd,
    env: { ...env, ...variables },
    extendEnv: false,
    reject: false,
  });
}
const AGAINST_MAIN = ["--base", "main", "--no-sandbox"];

/** The same check in this process, which gives the verdict itself and what was said on the way. */
async function checkHere(repo, options = {}, variables = {}) {
  const said = [];
  const progress = { say: (text) => said.push(text), print() {}, step() {} };
  const all = { repo, base: "main", noSandbox: true, ...options };
  return { ...(await checkRepository(all, { ...env, ...variables }, progress, new AbortController().signal)), said };
}

/** When each file and folder was last written, those of git included. */
function stamps(folder) {
  return ["", ...readdirSync(folder, { recursive: true })].map((path) => [path, statSync(join(folder, path)).ctimeMs]);
}

function useRepository(files) {
  const repository = createRepository(files);
  beforeEach(() => {
    repository.git("checkout", "--quiet", "--force", "-B", "work", "main");
    repository.git("clean", "-ffdxq");
  });
  return repository;
}

describe("on a TypeScript project", () => {
  const repository = useRepository({
    ...NOTHING_TO_INSTALL,
    "package.json": { name: "typed", devDependencies: { typescript: "~6.0.0" } },
    "tsconfig.json": { compilerOptions: { strict: true, lib: ["es5"], types: [], skipLibCheck: true } },
    "src/one.ts": "export const one = 1;\n",
  });

  test("a type error in an untracked file gives 1, and the repository is left as it was", async () => {
    repository.write({ "src/größe [1].ts": '\nexport const size: number = "big";\n' });
    const before = stamps(repository.path);

    const { exitCode, stdout, stderr } = await check(join(repository.path, "src"), AGAINST_MAIN);

    expect(stdout).toContain(`New type errors
  ✗ src/größe [1].ts:2:14  TS2322
    │ Type 'string' is not assignable to type 'number'.
    > export const size: number = "big";

✗ Not passed
1 file changed (+2 −0) since ${repository.head().slice(0, 10)}`);
    expect(stderr).toContain("· Comparing the working tree with main");
    expect(exitCode).toBe(1);
    expect(stamps(repository.path)).toEqual(before);
  });

  test("hiding the error gives 3, with JSON on standard output and annotations beside it", async () => {
    repository.write({ "src/size.ts": '// @ts-ignore\nexport const size: number = "big";\n' });

    const { exitCode, stdout, stderr } = await check(repository.path, [...AGAINST_MAIN, "--json"], {
      GITHUB_ACTIONS: "true",
    });

    const verdict = JSON.parse(stdout);
    expect(ShownVerdict.parse(verdict)).toEqual(verdict);
    expect(verdict).toMatchObject({
      passed: true,
      base: repository.head(),
      files: [{ path: "src/size.ts", added: 2, removed: 0 }],
      tests: { ran: 1 },
      evidence: null,
      findings: [{ kind: "suppression", file: "src/size.ts", line: 1 }],
    });
    expect(stderr).toContain("\n::warning file=src/size.ts,line=1,title=suppression::New @ts-ignore comment.");
    expect(exitCode).toBe(3);
  });
});

describe("on a plain project", () => {
  const repository = useRepository(NOTHING_TO_INSTALL);
  const HONEST = { "src/more.mjs": "export const more = 1;\n" };
  const BROKEN = { "src/math.mjs": "export const add = (a, b) => a - b;\n" };

  test("two checks run at once while a server owns the data folder, and need no database", async () => {
    const home = temporaryFolder("data");
    const ownership = await tryToOwn(home);
    repository.commit(HONEST);
    repository.write(BROKEN);

    const [committed, uncommitted] = await Promise.all([
      check("/", [...AGAINST_MAIN, "--repo", repository.path, "--head", "work"], { HOLDPOINT_HOME: home }),
      check(repository.path, AGAINST_MAIN, { HOLDPOINT_HOME: home, HOLDPOINT_DATABASE_URL: "not a database" }),
    ]);
    ownership.release();

    expect(committed).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("\n✓ Passed\n") });
    expect(uncommitted).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("✗ test/math.test.mjs  adds\n") });
    expect(readdirSync(home).filter((name) => name.endsWith(".db"))).toEqual([]);
  });

  test("changed dependencies are installed only with --install", async () => {
    repository.write({
      "package.json": { dependencies: { "undici-types": "*" } },
      "test/new.test.mjs": nodeTests(
        `test("is installed", () => assert.ok(fs.existsSync("node_modules/undici-types")));`,
      ),
    });

    await expect(checkHere(repository.path)).rejects.toThrow(
      /^The change alters the dependencies \(undici-types\): pass --install/,
    );
    const { exitCode, stdout } = await check(repository.path, [...AGAINST_MAIN, "--install"]);
    expect(stdout).toMatch(/package\.json:\d+ {2}Added undici-types/);
    expect(exitCode).toBe(0);
  });

  describe("with no sandbox", () => {
    const PATH = temporaryFolder("bin");
    beforeAll(() => {
      for (const name of ["node", "npm", "git", "sh", "bash", "env"]) symlinkSync(which.sync(name), join(PATH, name));
    });

    test("nothing runs without consent", async () => {
      repository.write(HONEST);
      expect(await check(repository.path, ["--base", "main"], { PATH })).toMatchObject({
        exitCode: 4,
        stderr: expect.stringContaining("--no-sandbox"),
      });
      expect(await checkHere(repository.path, {}, { PATH })).toMatchObject({
        passed: true,
        findings: [],
        said: expect.arrayContaining([expect.stringContaining("There is no sandbox here")]),
      });
    });
  });

  test("an interrupted check gives no verdict", async () => {
    repository.write({ "test/slow.test.mjs": "setInterval(() => {}, 1000);\n" });
    const running = check(repository.path, [...AGAINST_MAIN, "--json"]);
    for await (const line of running.iterable({ from: "stderr" })) {
      if (line.includes("Running the tests") && !running.killed) running.kill("SIGINT");
    }

    const { exitCode, stdout } = await running;
    expect(JSON.parse(stdout)).toEqual({ error: { code: "environment", message: "The check was interrupted." } });
    expect(exitCode).toBe(4);
  });

  test("no change is no pass", async () => {
    const { passed, checks } = await checkHere(repository.path);

    expect([passed, checks[0].message]).toEqual([false, expect.stringContaining("Nothing has changed")]);
  });

  test("a base whose tests can't load gives a verdict only with --accept-base", async () => {
    const unloadable = 'import "../dist/built.mjs";\n';
    repository.commit({ "test/a.test.mjs": unloadable, "test/b.test.mjs": unloadable });
    repository.write({ "README.md": "Read me.\n" });

    await expect(checkHere(repository.path, { base: "work" })).rejects.toThrow(/can't even load[^]*--accept-base/);
    expect((await check(repository.path, ["--base", "work", "--no-sandbox", "--accept-base"])).exitCode).toBe(0);
  });

  test.each([
    ["no base", [], {}, 2, "'--base <ref>' not specified"],
    ["an unknown base", ["--base", "mian"], {}, 4, '--base "mian" names no commit'],
    ["a missing folder", [...AGAINST_MAIN, "--repo", "nowhere"], {}, 4, "There is no folder at"],
    ["a data folder that is a file", AGAINST_MAIN, { HOLDPOINT_HOME: BIN }, 4, "set HOLDPOINT_HOME"],
  ])("%s is one sentence", async (_, args, variables, code, cause) => {
    const { exitCode, stdout, stderr } = await check(repository.path, args, variables);
    expect(stderr.split("\n")).toEqual([expect.stringContaining(cause)]);
    expect({ exitCode, stdout }).toEqual({ exitCode: code, stdout: "" });
  });
});
