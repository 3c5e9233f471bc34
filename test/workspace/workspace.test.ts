import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Clone } from "../../server/repository/clone";
import { Sandbox } from "../../server/sandbox/sandbox";
import { WorkspacePool } from "../../server/workspace/pool";
import { canTestContainment, testEnvironment } from "../support/machine";
import { CALCULATOR, createRepository } from "../support/repository";

const profile = {
  root: ".",
  packageManager: { name: "npm", version: null, lockfile: null },
  install: null,
  prepare: [],
  typecheck: null,
  test: null,
  checks: {},
  protect: [],
};
const file = (text) => ({ mode: "100644", bytes: Buffer.from(text) });

let pool, clone, workspace, base, env;
const load = (tree = base) => workspace.load({ base, tree, dependencies: base, profile });

beforeAll(async () => {
  env = testEnvironment({ ANTHROPIC_API_KEY: "not-for-children" });
  const home = env.HOLDPOINT_HOME;
  const repository = createRepository({
    ...CALCULATOR,
    "package.json": { scripts: { test: "node uses.js" }, dependencies: { picocolors: "^1" } },
    "uses.js": 'console.log(require("picocolors") && "It is installed.");\n',
  });
  base = repository.head();
  clone = await Clone.open(home, repository.path);
  await clone.fetch(base);
  pool = new WorkspacePool({ home, env, sandbox: await Sandbox.detect(home, env) });
  workspace = await pool.acquire(clone);
  await load();
});
afterAll(() => pool.close());

test("the base is installed, and its own tests run", async () => {
  const result = await workspace.exec("npm test");

  expect(result.output).toContain("is installed");
  expect(await workspace.checkout.changedPaths()).toEqual([]);
});

test("loading leaves exactly the tree's files, and doesn't touch those that are right", async () => {
  const tree = await clone.writeTree(
    base,
    new Map([
      ["src/naïve [1].ts", file("new\r\n")],
      ["tsconfig.json", null],
    ]),
  );
  await load(tree);
  const written = () =>
    ["src/naïve [1].ts", "package.json"].map((path) => statSync(join(workspace.root, path)).mtimeMs);
  const before = written();
  await workspace.exec("echo x > a.log; mkdir -p src/node_modules/fake; git init -q nested; echo x > src/math.ts");

  await load(tree);

  expect((await workspace.checkout.changedPaths()).sort()).toEqual(["src/naïve [1].ts", "tsconfig.json"]);
  for (const path of ["a.log", "src/node_modules", "nested"])
    expect(existsSync(join(workspace.root, path))).toBe(false);
  expect(existsSync(join(workspace.root, "node_modules/picocolors"))).toBe(true);
  expect(written()).toEqual(before);
});

test("nothing that a command leaves survives a reset, though git can't see it", async () => {
  const listing = async () =>
    (await workspace.exec("find . -name node_modules -prune -o -printf '%p %y %m\\n' | sort")).output;
  await load();
  const pristine = await listing();
  const listen = `node -e "require('net').createServer().listen('src/app.sock', () => process.exit())"`;
  const litter = await workspace.exec(
    `set -e; ${listen}; mkfifo pipe test/pipe; mkdir -p shut/in src/empty; touch shut/in/x; chmod 0 shut/in shut
     git init -q src; rm tsconfig.json; mkfifo tsconfig.json; chmod 400 src/math.ts; chmod 500 test
     touch "$(printf 'caf\\351')"; ln -s /tmp link; mkdir hidden; echo '*' > hidden/.gitignore
     node -e "for (let n = 0; n < 30; n++) fs.mkdirSync('d'.repeat(200)), process.chdir('d'.repeat(200))"`,
  );
  expect(litter).toMatchObject({ exitCode: 0 });

  await load();

  expect(await listing()).toBe(pristine);
});

test("a reset that spares a folder keeps its files, and not its sockets or FIFOs", async () => {
  await workspace.exec("mkdir 'out [1]'; touch 'out [1]/built.js' stray; mkfifo 'out [1]/pipe'");

  await workspace.checkout.reset({ base, tree: base }, [...workspace.installation.folders, "out [1]"]);

  expect((await workspace.exec("ls 'out [1]'; ls stray 2>/dev/null")).output).toBe("built.js\n");
});

test("a busy workspace is not lent twice, and an idle one is lent again", async () => {
  const second = await pool.acquire(clone);
  pool.release(second);

  expect(second.root).not.toBe(workspace.root);
  expect(await pool.acquire(clone)).toBe(second);
});

test("a command that runs too long is ended with its children", async () => {
  const result = await workspace.exec("(trap '' TERM; sleep 600) & sleep 600", { timeoutMs: 300 });

  expect(result).toMatchObject({ timedOut: true, exitCode: null });
});

describe.runIf(canTestContainment())("in the sandbox", () => {
  test("packages and git's own files are read-only", async () => {
    await load();
    for (const command of ["touch node_modules/picocolors/x", "rm .git", "git config core.fsmonitor evil"]) {
      expect((await workspace.exec(command)).exitCode, command).not.toBe(0);
    }
    expect((await workspace.exec("git log --format=%s")).output).toBe("Start\n");
  });

  test("a command sees no key, no other folder and no server", async () => {
    const fetchRegistry = `node -e "fetch('${process.env.TEST_REGISTRY}').catch((error) => console.log(error.cause.code))"`;

    expect((await workspace.exec("env")).output).not.toContain("not-for-children");
    expect((await workspace.exec(["ls", clone.repository])).exitCode).not.toBe(0);
    expect((await workspace.exec(["ls", workspace.folder])).output).toBe("git\ntree\n");
    expect((await workspace.exec(fetchRegistry)).output).toContain("ECONNREFUSED");
  });
});
