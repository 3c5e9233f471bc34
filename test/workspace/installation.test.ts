import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { WorkspacePool } from "../../server/workspace/pool";
import { openProject } from "../support/gate";

// What an install asks of each package manager. No package manager runs here: package-managers.test.ts has the real ones.

const TOKEN = "token-for-downloads-only";
const REGISTRY = "http://registry.example/";
const SCRIPTED = ["builds-badly", "builds-one"];

/** `answer` may reply to a command in the package manager's place. Any other command succeeds. */
async function installing(pin, files = {}, answer = () => undefined) {
  const manifest = { name: "top", packageManager: pin, ...files["package.json"] };
  const project = await openProject({ ".npmrc": "_authToken=${NPM_TOKEN}\n", ...files, "package.json": manifest });
  const { home, env, sandbox } = project.pool.machine;
  project.close();

  const asked = [];
  async function run(command, options) {
    const line = command.argv.join(" ");
    if (/^(sh|git) /.test(line)) return sandbox.run(command, options);
    const success = { exitCode: 0, output: "", stdout: "" };
    if (line.startsWith("npm config get registry")) return { ...success, stdout: REGISTRY };
    if (line.startsWith("npm query")) {
      const listed = SCRIPTED.map((name) => ({ name, pkgid: `${name}@1.0.0`, location: `node_modules/${name}` }));
      return { ...success, stdout: JSON.stringify(listed) };
    }
    if (command.cwd === workspace.root) asked.push({ ...command, line });
    mkdirSync(join(workspace.root, "node_modules"), { recursive: true });
    return { ...success, ...answer(line, workspace.root) };
  }
  const pool = new WorkspacePool({
    home: join(home, "scripted"),
    env: { ...env, NPM_TOKEN: TOKEN },
    sandbox: { problem: sandbox.problem, run },
  });
  onTestFinished(() => pool.close());
  const workspace = await pool.acquire(project.clone);

  const base = await project.base();
  /** Installs the base with this change approved, and gives the commands that it took. */
  async function install(change = {}, scripts = []) {
    const { snapshot } = await base.contextOf(change);
    const dependencies = Object.keys(change).length > 0 ? snapshot.tree : snapshot.base;
    await workspace.load({ ...snapshot, dependencies, scripts });
    return asked.splice(0);
  }
  return { workspace, install };
}

const linesOf = (commands) => commands.map(({ line }) => line);
const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

test.each([
  ["npm", "package-lock.json", /^npm ci --ignore-scripts/, /^npm rebuild/],
  ["pnpm@10.34.10", "pnpm-lock.yaml", /^pnpm install --frozen-lockfile --config.ignore-scripts=true/, /^pnpm rebuild/],
  ["yarn@1.22.22", "yarn.lock", /^yarn install --frozen-lockfile --ignore-scripts/, /^npm rebuild/],
  ["yarn@4.19.0", "yarn.lock", /^yarn install --immutable --mode=skip-build/, /^yarn rebuild/],
  ["bun@1.3.0", "bun.lock", /^bun install --frozen-lockfile --ignore-scripts/, /^bun pm default-trusted/],
])("%s downloads with the token and no scripts, and runs scripts with no token and no network", async (...row) => {
  const [pin, lockfile, downloads, builds] = row;
  const { install } = await installing(pin, { [lockfile]: "{}" });

  const [download, ...scripts] = await install();

  expect(linesOf([download, scripts[0]])).toEqual(like(downloads, builds));
  expect(download).toMatchObject({ network: true, env: { NPM_TOKEN: TOKEN, npm_config_ignore_scripts: "true" } });
  expect(scripts.filter(({ network, env }) => network || env.NPM_TOKEN)).toEqual([]);
  expect(await install()).toEqual([]);
});

test("of a change's new packages, only those that a person has allowed get to run their scripts", async () => {
  const { install } = await installing("npm");
  await install();

  const commands = await install({ "package.json": { dependencies: { a: "1", b: "1" } } }, ["b"]);

  expect(linesOf(commands)).toEqual(like(/^npm install --ignore-scripts/, /^npm rebuild --force -- b$/));
});

test.each([
  ["npm", "builds-badly@1.0.0", "npm rebuild --force -- builds-one@1.0.0"],
  ["pnpm@10.34.10", "builds-badly", "pnpm rebuild --recursive builds-one"],
])("when %s fails to run all the scripts at once, each is tried by itself", async (pin, culprit, other) => {
  const { workspace, install } = await installing(pin, {}, (line, root) => {
    writeFileSync(join(root, "node_modules/.modules.yaml"), `pendingBuilds: [${SCRIPTED.join("@1.0.0, ")}@1.0.0, .]`);
    return /rebuild --force$|--pending|builds-badly|postinstall/.test(line) && { exitCode: 1, output: "It broke." };
  });

  expect(linesOf(await install())).toContain(other);
  expect(workspace.installation.scriptFailures).toEqual(
    [culprit, "the repository's postinstall"].map((name) => ({ name, output: "It broke." })),
  );
});

test("yarn 1 downloads from npm's registry, keeps its lockfile's hosts, and rebuilds what a download undoes", async () => {
  const lockfile = 'ms@2:\n  resolved "https://registry.yarnpkg.com/ms/-/ms-2.1.3.tgz#abc"\n';
  let seen;
  const { workspace, install } = await installing("yarn@1.22.22", { "yarn.lock": lockfile }, (line, root) => {
    if (line.startsWith("yarn")) seen = readFileSync(join(root, "yarn.lock"), "utf8");
  });
  await install();
  expect(seen).toContain(`"${REGISTRY}ms/-/ms-2.1.3.tgz#abc"`);

  const commands = await install({ "package.json": { dependencies: { a: "1" } } });
  const profile = { root: ".", packageManager: { name: "yarn", version: "1.22.22", lockfile: "yarn.lock" } };
  await workspace.installation.download(["yarn", "add", "a"], profile, ".");

  expect(commands.at(-1).line).toBe("npm rebuild --force -- builds-badly@1.0.0 builds-one@1.0.0");
  expect(workspace.files.readText("yarn.lock")).toBe(lockfile);
});

test("later versions of yarn are told npm's registry, unless the project names its own", async () => {
  const registryWith = async (files) => {
    const { install } = await installing("yarn@4.19.0", files);
    return (await install())[0].env.YARN_NPM_REGISTRY_SERVER;
  };

  expect(await registryWith({})).toBe(REGISTRY);
  expect(await registryWith({ ".yarnrc.yml": "npmRegistryServer: http://own.example\n" })).toBeUndefined();
});

test("a changed patch is installed anew, and patch-package gets packages that no patch has touched", async () => {
  const patch = (text) => ({ "patches/ms+2.1.3.patch": text });
  const byPnpm = await installing("pnpm@10.34.10", patch("first"));
  const byScript = await installing("npm", {
    "package.json": { scripts: { postinstall: "patch-package" } },
    ...patch("first"),
  });
  await byPnpm.install();
  await byScript.install();

  expect(linesOf(await byPnpm.install(patch("second")))).toEqual(like(/^pnpm install/));
  expect(linesOf(await byScript.install(patch("second")))).toEqual(
    like(/^npm install/, /^npm rebuild/, /^npm install/, /patch-package --error-on-fail$/),
  );
});
