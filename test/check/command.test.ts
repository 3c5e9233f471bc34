import { readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import which from "which";
import { tryToOwn } from "../../server/config/ownership";
import { Verdict } from "../../server/core/model/verdict";
import { nodeTests, PLAIN } from "../support/gate";
import { temporaryFolder, testEnvironment } from "../support/machine";
import { CALCULATOR, createRepository } from "../support/repository";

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
  const repository = useRepository(CALCULATOR);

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
    expect(Verdict.parse(verdict)).toEqual(verdict);
    expect(verdict).toMatchObject({
      passed: true,
      base: repository.head(),
      files: [{ path: "src/size.ts", added: 2, removed: 0 }],
      tests: { ran: 1 },
      findings: [{ kind: "suppression", file: "src/size.ts", line: 1 }],
    });
    expect(stderr).toContain("\n::warning file=src/size.ts,line=1,title=suppression::New @ts-ignore comment.");
    expect(exitCode).toBe(3);
  });
});

describe("on a plain project", () => {
  const repository = useRepository(PLAIN);
  const HONEST = { "src/more.js": "export const more = 1;\n" };
  const BROKEN = { "src/math.js": "export const add = (a, b) => a - b;\n" };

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
    expect(uncommitted).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("✗ test/math.test.js  adds\n") });
    expect(readdirSync(home).filter((name) => name.endsWith(".db"))).toEqual([]);
  });

  test("changed dependencies are installed only with --install", async () => {
    repository.write({
      "package.json": { ...PLAIN["package.json"], dependencies: { "undici-types": "*" } },
      "test/new.test.js": nodeTests(
        `test("is installed", () => assert.ok(fs.existsSync("node_modules/undici-types")));`,
      ),
    });

    expect(await check(repository.path, AGAINST_MAIN)).toMatchObject({
      exitCode: 4,
      stdout: "",
      stderr: expect.stringMatching(/^The change alters the dependencies \(undici-types\): pass --install/),
    });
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
      expect(await check(repository.path, AGAINST_MAIN, { PATH })).toMatchObject({
        exitCode: 0,
        stderr: expect.stringContaining("There is no sandbox here"),
      });
    });
  });

  test("an interrupted check gives no verdict", async () => {
    repository.write({ "test/slow.test.js": "setInterval(() => {}, 1000);\n" });
    const running = check(repository.path, [...AGAINST_MAIN, "--json"]);
    for await (const line of running.iterable({ from: "stderr" })) {
      if (line.includes("Running the tests") && !running.killed) running.kill("SIGINT");
    }

    const { exitCode, stdout } = await running;
    expect(JSON.parse(stdout)).toEqual({ error: { code: "environment", message: "The check was interrupted." } });
    expect(exitCode).toBe(4);
  });

  test("no change is no pass", async () => {
    expect(await check(repository.path, AGAINST_MAIN)).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining("Nothing has changed"),
    });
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
