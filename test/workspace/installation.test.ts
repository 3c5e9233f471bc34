import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { WorkspacePool } from "../../server/workspace/pool";
import { openProject } from "../support/gate";

// What an install asks of each package manager. No package manager runs here: package-managers.test.ts has the real ones.

const TOKEN = "token-for-downloads-only";
const REGISTRY = "http://registry.example/";

/** Lays out a package with an install script, as a download would. */
function unpack(root, name, { within = "node_modules", code = "", ...more } = {}) {
  const folder = join(root, within, name);
  const manifest = { name, version: "1.0.0", scripts: { postinstall: "true" }, ...more };
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
  writeFileSync(join(folder, "index.js"), code);
}

/** An `answer` that has each download call `work` with the workspace's root. */
const onDownload = (work) => (line, root) => void (/^\w+ (install|ci)/.test(line) && work(root));
const ranIn = (commands) => commands.flatMap(({ line }) => /--prefix \S+node_modules\/(\S+)/.exec(line)?.[1] ?? []);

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
  async function install(change = {}, scripts = [], settings = {}) {
    const { snapshot } = await base.contextOf(change);
    const dependencies = Object.keys(change).length > 0 ? snapshot.tree : snapshot.base;
    await workspace.load({ ...snapshot, dependencies, scripts, profile: { ...snapshot.profile, ...settings } });
    return asked.splice(0);
  }
  return { workspace, install };
}

const linesOf = (commands) => commands.map(({ line }) => line);
const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

test.each([
  ["npm", "package-lock.json", /^npm ci --ignore-scripts/],
  ["pnpm@10.34.10", "pnpm-lock.yaml", /^pnpm install --frozen-lockfile --config.ignore-scripts=true/],
  ["yarn@1.22.22", "yarn.lock", /^yarn install --frozen-lockfile --ignore-scripts/],
  ["yarn@4.19.0", "yarn.lock", /^yarn install --immutable --mode=skip-build/],
  ["bun@1.3.0", "bun.lock", /^bun install --frozen-lockfile --ignore-scripts/],
])("%s downloads with the token and no scripts, and no script gets the token, or source and egress", async (...row) => {
  const [pin, lockfile, downloads] = row;
  const files = { [lockfile]: "{}", "package.json": { scripts: { postinstall: "true" }, trustedDependencies: [] } };
  const { workspace, install } = await installing(
    pin,
    files,
    onDownload((root) => unpack(root, "bcrypt")),
  );

  const [download, ofPackage, own] = await install();

  expect(linesOf([download, ofPackage, own])).toEqual(like(downloads, /bcrypt postinstall$/, /run.* postinstall$/));
  expect(download).toMatchObject({ network: true, env: { NPM_TOKEN: TOKEN, npm_config_ignore_scripts: "true" } });
  expect([ofPackage, own].filter(({ network, env }) => network || env.NPM_TOKEN)).toEqual([]);
  const reach = ({ egress, mounts }) => [Boolean(egress), mounts.some(({ path }) => path === workspace.root)];
  expect([ofPackage, own].map(reach)).toEqual([
    [true, false],
    [false, true],
  ]);
  expect(await install()).toEqual([]);
});

test("of a change's new packages, only those that a person has allowed get to run their scripts", async () => {
  const named = (root) => Object.keys(JSON.parse(readFileSync(join(root, "package.json"), "utf8")).dependencies ?? {});
  const { install } = await installing(
    "npm",
    {},
    onDownload((root) => named(root).forEach((name) => unpack(root, name))),
  );
  await install();

  const commands = await install({ "package.json": { dependencies: { a: "1", b: "1", bcrypt: "1" } } }, ["b"]);

  expect(ranIn(commands)).toEqual(["b"]);
});

test("what a download undoes is built again, but not other code under the same name and version", async () => {
  let code = "";
  const { install } = await installing(
    "npm",
    {},
    onDownload((root) => unpack(root, "a", { code })),
  );
  await install();

  expect(ranIn(await install({ "package.json": { dependencies: { b: "1" } } }))).toEqual(["a"]);
  await install();
  code = "other";
  expect(ranIn(await install({ "package.json": { dependencies: { a: "github:other/a" } } }))).toEqual([]);
});

test("scripts run after those of what they depend on, and a failure is named and stops no other", async () => {
  const lay = onDownload((root) => {
    const within = (name) => `node_modules/.pnpm/${name}@1.0.0/node_modules`;
    unpack(root, "a", { within: within("a"), dependencies: { b: "1" } });
    unpack(root, "b", { within: within("b"), dependencies: { "@c/c": "1" }, scripts: {} });
    unpack(root, "@c/c", { within: within("@c+c") });
  });
  const { workspace, install } = await installing("pnpm@8.15.0", {}, (line, root) =>
    line.endsWith("@c/c postinstall") ? { exitCode: 1, output: "It broke." } : lay(line, root),
  );

  expect(ranIn(await install())).toEqual(["@c/c", "a"]);
  expect(workspace.installation.scriptFailures).toMatchObject([
    { name: "@c/c@1.0.0", cause: 'It stops at "It broke.".' },
  ]);
  expect(await install()).toEqual([]);
  workspace.installation.builds.askForRetry();
  expect(ranIn(await install())).toEqual(["@c/c", "a"]);
  expect(await install()).toEqual([]);
});

test("a person can allow a script that the repository doesn't", async () => {
  const { workspace, install } = await installing(
    "pnpm@10.34.10",
    {},
    onDownload((root) => unpack(root, "a")),
  );

  expect(ranIn(await install())).toEqual([]);
  expect(workspace.installation.scriptResults.skipped).toEqual(["a@1.0.0"]);
  expect(ranIn(await install({}, [], { allowScripts: ["a"] }))).toEqual(["a"]);
});

test("yarn 1 downloads from npm's registry, and keeps its lockfile's hosts", async () => {
  const lockfile = 'ms@2:\n  resolved "https://registry.yarnpkg.com/ms/-/ms-2.1.3.tgz#abc"\n';
  let seen;
  const { workspace, install } = await installing("yarn@1.22.22", { "yarn.lock": lockfile }, (line, root) => {
    if (line.startsWith("yarn")) seen = readFileSync(join(root, "yarn.lock"), "utf8");
  });
  await install();
  expect(seen).toContain(`"${REGISTRY}ms/-/ms-2.1.3.tgz#abc"`);

  const profile = { root: ".", packageManager: { name: "yarn", version: "1.22.22", lockfile: "yarn.lock" } };
  await workspace.installation.download(["yarn", "add", "a"], profile, ".");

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
    like(/^npm install/, /^npm run .* postinstall$/, /^npm install/, /patch-package --error-on-fail$/),
  );
});
