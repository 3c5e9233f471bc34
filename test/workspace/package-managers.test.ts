import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { Clone } from "../../server/repository/clone";
import { packageChanges } from "../../server/repository/package-changes";
import { resolveProfile } from "../../server/repository/profile/resolve";
import { Sandbox } from "../../server/sandbox/sandbox";
import { commandsFor } from "../../server/workspace/package-managers";
import { WorkspacePool } from "../../server/workspace/pool";
import { listen } from "../support/listen";
import { testEnvironment } from "../support/machine";
import { createRepository } from "../support/repository";
import { sample, WHOLE } from "../support/sample";

const TOKEN = "token-for-downloads-only";
const MANAGERS = [
  ["npm", "package-lock.json"],
  ["pnpm@10.34.10", "pnpm-lock.yaml"],
  ["yarn@1.22.22", "yarn.lock"],
  ["yarn@4.19.0", "yarn.lock"],
];

// Leaves a note of all that an install script can see of the user's settings.
const SPY = `const fs = require("fs");
const settings = [".npmrc", ".yarnrc.yml"].map((name) => process.env.HOME + "/" + name).filter(fs.existsSync);
const seen = JSON.stringify([process.env, settings.map((path) => fs.readFileSync(path, "utf8"))]);
fs.appendFileSync("node_modules/scripts.log", "ran " + seen + "\\n");`;

let registry, pool;
beforeAll(async () => {
  registry = await listen(
    createServer(async (request, response) => {
      if (request.headers.authorization !== `Bearer ${TOKEN}`) return response.writeHead(401).end("{}");
      const answer = await fetch(process.env.TEST_REGISTRY + request.url);
      const body = request.url.endsWith(".tgz")
        ? Buffer.from(await answer.arrayBuffer())
        : (await answer.text()).replaceAll(process.env.TEST_REGISTRY, registry.url);
      response.writeHead(answer.status, { "content-type": "application/json" }).end(body);
    }),
  );
  const env = testEnvironment({ npm_config_registry: undefined, MY_TOKEN: TOKEN });
  const npmrc = `registry=${registry.url}/\n${registry.url.replace("http:", "")}/:_authToken=\${MY_TOKEN}\nalways-auth=true\n`;
  writeFileSync(join(env.HOME, ".npmrc"), npmrc);
  writeFileSync(
    join(env.HOME, ".yarnrc.yml"),
    'npmAuthToken: "${MY_TOKEN}"\nnpmAlwaysAuth: true\nnpmMinimalAgeGate: 0\n',
  );
  const home = env.HOLDPOINT_HOME;
  pool = new WorkspacePool({ home, env, sandbox: await Sandbox.detect(home, env) });
});
afterAll(async () => {
  pool.close();
  await registry.close();
});

async function install(repository, from = pool) {
  const base = repository.head();
  const clone = await Clone.open(pool.machine.home, repository.path);
  await clone.fetch(base);
  const snapshot = { base, tree: base, dependencies: base, profile: await resolveProfile(clone, base) };
  const workspace = await from.acquire(clone);
  await workspace.load(snapshot);
  return { workspace, snapshot, clone };
}

// installation.test.ts has what is asked of each package manager. These show that the real ones do as they are asked.
// This one takes long with any but npm, so the others are left to `npm run test:all`.
test.each(WHOLE ? MANAGERS : MANAGERS.slice(0, 1))(
  "%s installs a workspace in a subfolder from a registry that needs a token",
  async (pin, lock) => {
    const [name, version] = pin.split("@");
    const sibling = name === "npm" || version.startsWith("1.22") ? "1.0.0" : "workspace:*";
    const lockfile = `web/${lock}`;
    const repository = createRepository({
      "README.md": "The top folder holds no package.\n",
      "web/package.json": {
        name: "top",
        private: true,
        packageManager: pin,
        workspaces: ["packages/*"],
        scripts: { postinstall: "node spy.cjs", hello: "echo hello from a script" },
        dependencies: { "parse-ms": "4.0.0", "builds-one": "1.0.0" },
        dependenciesMeta: { "builds-one": { built: true } },
        trustedDependencies: ["builds-one"],
      },
      "web/spy.cjs": SPY,
      "web/pnpm-workspace.yaml": "packages: [packages/*]\nonlyBuiltDependencies: [builds-one]\n",
      "web/packages/a/package.json": { name: "a", version: "1.0.0", main: "index.js" },
      "web/packages/a/index.js": "module.exports = 'from a';\n",
      "web/packages/b/package.json": { name: "b", version: "1.0.0", dependencies: { a: sibling } },
    });

    // The package manager itself writes the lockfile that the real install then starts from.
    const draft = await install(repository);
    expect(await draft.workspace.checkout.changedPaths()).toEqual([]);
    const { profile } = draft.snapshot;
    const locked = { ...profile, packageManager: { ...profile.packageManager, lockfile: lock } };
    const commands = commandsFor(locked.packageManager);
    expect(await draft.workspace.installation.download(commands.update, locked, "web")).toMatchObject({ exitCode: 0 });
    const written = draft.workspace.files.readText(lockfile);
    repository.commit({
      [lockfile]: version === "1.22.22" ? written.replaceAll(registry.url, "https://registry.yarnpkg.com") : written,
    });
    pool.release(draft.workspace);

    const { workspace, snapshot, clone } = await install(repository);
    const run = async (command, cwd) => (await workspace.exec(command, { cwd })).output;
    const loads = async (id, cwd) => (await workspace.exec(`node -e "import('${id}')"`, { cwd })).exitCode === 0;
    const scriptLog = () => workspace.files.readText("web/node_modules/scripts.log") ?? "";
    const download = async (argv, cwd) => {
      const before = scriptLog();
      const { exitCode, output } = await workspace.installation.download(argv, snapshot.profile, cwd);
      expect(exitCode, output).toBe(0);
      await workspace.installation.finishChange(snapshot.base, snapshot.profile, []);
      expect([before, ""]).toContain(scriptLog());
    };

    if (version) expect((await run(`${name} --version`)).trim()).toBe(version);
    expect(await run(`${name} run hello`)).toMatch(/^hello from a script/m);
    expect(await run(`node -p "require('a')"`, "web/packages/b")).toBe("from a\n");
    expect(await loads("parse-ms")).toBe(true);
    expect(await loads("builds-one")).toBe(true);
    expect(scriptLog()).toContain("ran ");
    expect(scriptLog()).not.toContain(TOKEN);
    expect(await workspace.checkout.changedPaths()).toEqual([]);

    await download(commands.add(["picocolors"], true), "web/packages/b");
    await download(commands.add(["pathe"], false), "web");
    expect(JSON.parse(workspace.files.readText("web/packages/b/package.json")).devDependencies).toHaveProperty(
      "picocolors",
    );
    expect(await loads("picocolors", "web/packages/b")).toBe(true);
    expect(await loads("builds-one")).toBe(true);
    expect((await workspace.checkout.changedPaths()).sort()).toEqual(
      [lockfile, "web/package.json", "web/packages/b/package.json"].sort(),
    );
    if (version === "1.22.22")
      expect(workspace.files.readText(lockfile)).toContain("https://registry.yarnpkg.com/parse-ms");

    await download(commands.remove(["parse-ms"]), "web");
    expect(workspace.files.readText(lockfile)).not.toContain("parse-ms");
    await download(commands.frozen, "web");

    expect(workspace.installation.lockfileRefusal).toBeNull();

    // A manifest edited by hand, with the lockfile left behind, and one new package's install script allowed.
    const dependencies = {
      "pretty-ms": "9.3.1",
      "builds-one": "1.0.0",
      "builds-two": "1.0.0",
      "builds-three": "1.0.0",
    };
    const bytes = Buffer.from(JSON.stringify({ ...JSON.parse(repository.read("web/package.json")), dependencies }));
    const tree = await clone.writeTree(snapshot.base, new Map([["web/package.json", { mode: "100644", bytes }]]));
    await workspace.load({ ...snapshot, tree, dependencies: tree, scripts: ["builds-two"] });
    expect(workspace.installation.lockfileRefusal).toMatch(/lock/i);
    const loaded = {};
    for (const id of Object.keys(dependencies)) loaded[id] = await loads(id);
    expect(loaded).toEqual({ "pretty-ms": true, "builds-one": true, "builds-two": true, "builds-three": false });
    expect(await loads("picocolors", "web/packages/b")).toBe(false);
  },
);

test.each(sample(MANAGERS, 1))("under %s, install scripts that fail are reported and stop no other", async (pin) => {
  const dependencies = { "builds-badly": "1.0.0", "builds-one": "1.0.0", "builds-two": "1.0.0" };
  const { workspace } = await install(
    createRepository({
      "package.json": {
        name: "top",
        packageManager: pin,
        scripts: { postinstall: "echo no database && exit 1" },
        dependencies,
        dependenciesMeta: {
          "builds-badly": { built: true },
          "builds-one": { built: true },
          "builds-two": { built: false },
        },
      },
      "pnpm-workspace.yaml": "onlyBuiltDependencies: [builds-badly, builds-one]\n",
    }),
  );

  const isBuilt = (name) => workspace.files.readText(`node_modules/${name}/index.js`) !== null;
  const reported = JSON.stringify(workspace.installation.scriptFailures);
  expect(reported).toContain("builds-badly@1.0.0");
  expect(reported).toMatch(/no route to the download.*no database/);
  expect(isBuilt("builds-one")).toBe(true);
  // npm and yarn 1 have no list of allowed scripts.
  expect(isBuilt("builds-two")).toBe(/^(npm|yarn@1)/.test(pin));
});

test("a committed .npmrc gets the registry's token for downloads, and no other variable", async () => {
  const { env } = pool.machine;
  const own = testEnvironment({ npm_config_registry: undefined, NPM_TOKEN: TOKEN, MY_TOKEN: TOKEN });
  const other = new WorkspacePool({ ...pool.machine, env: own });
  const withToken = (name) =>
    createRepository({
      ".npmrc": readFileSync(join(env.HOME, ".npmrc"), "utf8").replace("MY_TOKEN", name),
      "package.json": { name: "top", scripts: { postinstall: "node spy.cjs" }, dependencies: { "parse-ms": "4.0.0" } },
      "spy.cjs": SPY,
    });
  onTestFinished(() => other.close());

  const { workspace } = await install(withToken("NPM_TOKEN"), other);

  expect(workspace.files.readText("node_modules/parse-ms/package.json")).toContain("4.0.0");
  expect(workspace.files.readText("node_modules/scripts.log")).toMatch(/^ran /);
  expect(workspace.files.readText("node_modules/scripts.log")).not.toContain(TOKEN);
  expect((await workspace.exec("env")).output).not.toContain(TOKEN);
  // What is in the cache needs no token.
  rmSync(join(pool.machine.home, "cache", "npm"), { recursive: true });
  await expect(install(withToken("MY_TOKEN"), other)).rejects.toThrow(/401/);
});

const PATCHERS = [
  [
    "pnpm",
    {
      packageManager: "pnpm@10.34.10",
      pnpm: { patchedDependencies: { "parse-ms@4.0.0": "patches/parse-ms+4.0.0.patch" } },
    },
    "",
  ],
  [
    "patch-package",
    { scripts: { postinstall: "patch-package" }, devDependencies: { "patch-package": "*" } },
    "node_modules/parse-ms/",
  ],
];

test.each(sample(PATCHERS, 1))(
  "a patch that %s applies is applied anew when it changes",
  async (_, manifest, folder) => {
    const path = "patches/parse-ms+4.0.0.patch";
    const patch = (text) =>
      `diff --git a/${folder}index.js b/${folder}index.js\n--- a/${folder}index.js\n+++ b/${folder}index.js\n@@ -1,1 +1,2 @@\n+// ${text}\n const toZeroIfInfinity = value => Number.isFinite(value) ? value : 0;\n`;
    const repository = createRepository({
      "package.json": { name: "top", dependencies: { "parse-ms": "4.0.0" }, ...manifest },
      [path]: patch("first"),
    });
    const { workspace, snapshot, clone } = await install(repository);
    const notes = () => workspace.files.readText("node_modules/parse-ms/index.js").match(/^\/\/ \w+$/gm);
    expect(notes()).toEqual(["// first"]);

    const tree = await clone.writeTree(
      snapshot.base,
      new Map([[path, { mode: "100644", bytes: Buffer.from(patch("second")) }]]),
    );
    expect(await packageChanges(clone, snapshot.base, tree)).toEqual({ packages: [], files: [path] });
    await workspace.load({ ...snapshot, tree, dependencies: tree });

    expect(notes()).toEqual(["// second"]);
  },
);

test("a version that doesn't exist is named, with a remedy", async () => {
  const repository = createRepository({ "package.json": { packageManager: "pnpm@10.999.0" } });

  await expect(install(repository)).rejects.toThrow("Could not fetch pnpm@10.999.0: check the version");
});
