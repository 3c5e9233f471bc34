import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { resolveProfile } from "../../../server/repository/profile/resolve";
import { chooseNode } from "../../../server/workspace/node/choose";
import { commitIn } from "../../support/clones";
import { HARMLESS, nodeTests, openProject, PLAIN } from "../../support/gate";
import { temporaryFolder, testEnvironment } from "../../support/machine";
import { makeNode, startNodeMirror } from "../../support/node-mirror";

let project;
beforeAll(async () => {
  project = await openProject(PLAIN, { dataFolder: "own-node" });
});
afterAll(() => project.close());

describe("the version that a project asks for", () => {
  const wishOf = async (files) => (await resolveProfile(project.clone, commitIn(project.clone, files).commit)).node;

  test.each([
    [".nvmrc", "v22.11.0\n", "22.11.0"],
    [".nvmrc", "\uFEFF# ours\r\nlts/Iron # for now\r\n", "lts/iron"],
    [".nvmrc", Buffer.from("\uFEFFv22\r\n", "utf16le"), "22"],
    [".nvmrc", "lts/*", "lts/*"],
    [".nvmrc", "node", "latest"],
    [".nvmrc", "system", undefined],
    [".node-version", "24.1", "24.1"],
    [".tool-versions", "ruby 3.3.0\nnodejs 22.1.0 20.9.0 # both\n", "22.1.0"],
    ["mise.toml", '[env]\nnode = "1"\n[tools]\nnode = "lts"', "lts/*"],
    [".mise.toml", "[tools]\nnode = [{ version = '24' }, '22']", "24"],
    [".config/mise/config.toml", "tools.node = 22", "22"],
    ["mise.toml", "[tools", undefined],
    ["package.json", { volta: { node: "22.2.0" }, engines: { node: ">=18" } }, "22.2.0"],
    ["package.json", { devEngines: { runtime: { name: "node", version: "^24" } }, engines: { node: ">=18" } }, "^24"],
    ["package.json", { devEngines: { runtime: [{ name: "bun" }, { name: "node", version: "24.x" }] } }, "24.x"],
    ["package.json", { engines: { node: ">= 22.12 <25" } }, ">= 22.12 <25"],
  ])("is read from %s: %j", async (path, content, wanted) => {
    expect((await wishOf({ "package.json": {}, [path]: content }))?.wanted).toBe(wanted);
  });

  test("is a pin further up, before a range in the package's own folder", async () => {
    const files = { ".nvmrc": "24", "apps/web/package.json": { engines: { node: ">=18" } }, "apps/web/a.ts": "" };

    expect(await wishOf(files)).toEqual({ wanted: "24", source: "`.nvmrc`" });
  });
});

describe("the Node that it gets", () => {
  const RELEASES = { "v93.0.0": false, "v92.1.0": "Later", "v91.0.0": false, "v90.2.0": "Soon", "v90.1.0": "Soon" };

  async function emptyMachine() {
    const mirror = await startNodeMirror(RELEASES);
    onTestFinished(() => mirror.close());
    const env = testEnvironment({ NODEJS_ORG_MIRROR: undefined, NVM_NODEJS_ORG_MIRROR: `${mirror.url}/` });
    const machine = { home: temporaryFolder("data"), env, sandbox: project.pool.machine.sandbox };
    return { mirror, env, home: machine.home, choose: (wanted) => chooseNode(machine, wanted) };
  }

  test("is Holdpoint's own if that will do, and else a version manager's, with no download", async () => {
    const { mirror, env, choose } = await emptyMachine();
    const places = {
      nvm: [".nvm/versions/node/v80.0.0", "v80.0.0"],
      fnm: [".local/share/fnm/node-versions/v81.0.0/installation", "v81.0.0"],
      asdf: [".asdf/installs/nodejs/82.0.0", "v82.0.0"],
      mise: [".local/share/mise/installs/node/83.0.0", "v83.0.0"],
      Volta: [".volta/tools/image/node/84.0.0", "v84.0.0"],
      n: ["n/n/versions/node/85.0.0", "v85.0.0"],
    };
    for (const [path, version] of Object.values(places)) makeNode(join(env.HOME, path), version);
    makeNode(join(env.HOME, ".nvm/versions/node/v80.1.0"), "v80.1.0");
    writeFileSync(join(env.HOME, ".nvm/versions/node/v80.1.0/bin/node"), "half of a program");

    expect(await choose(">=18")).toMatchObject({ version: process.version, unmet: null });
    for (const [name, [, version]] of Object.entries(places))
      expect(await choose(version.slice(1, 3))).toMatchObject({ version, origin: `from ${name}`, unmet: null });
    expect(mirror.asked).toEqual([]);
  });

  test("is the release that a range or a name stands for", async () => {
    const versions = [];

    for (const wanted of [">=91", ">=89", "90.1.0", "lts/soon", "lts/*", "latest"])
      versions.push((await (await emptyMachine()).choose(wanted)).version);

    expect(versions).toEqual(["v92.1.0", "v90.2.0", "v90.1.0", "v90.2.0", "v92.1.0", "v93.0.0"]);
  });

  test("is downloaded once, however many want it at the same time", async () => {
    const { mirror, choose } = await emptyMachine();

    const chosen = [...(await Promise.all([choose("90"), choose("90"), choose("90.2.0")])), await choose("90")];

    expect(chosen).toMatchObject(Array(4).fill({ version: "v90.2.0", unmet: null }));
    expect(mirror.asked.filter((url) => url.endsWith(".tar.gz"))).toHaveLength(1);
  });

  test.each([
    ["corrupt", (archive, response) => response.end(Buffer.concat([archive, Buffer.of(0)])), /not match its checksum/],
    [
      "cut off",
      (archive, response) =>
        response
          .writeHead(200, { "content-length": archive.length })
          .write(archive.subarray(0, 50), () => response.destroy()),
      /tar\.gz failed/,
    ],
  ])("is never a download that is %s, and the next try starts afresh", async (_, spoil, why) => {
    const { mirror, home, choose } = await emptyMachine();
    mirror.spoil = spoil;

    expect(await choose("90.1.0")).toMatchObject({
      version: process.version,
      unmet: { why: expect.stringMatching(why) },
    });
    expect(readdirSync(join(home, "tools/node")).filter((name) => !name.includes(".lock"))).toEqual([]);
    mirror.spoil = null;
    expect(await choose("90.1.0")).toMatchObject({ version: "v90.1.0", unmet: null });
  });
});

describe("a verdict", () => {
  const needing = (version) => ({
    "test/node.test.js": nodeTests(`test("runs on it", () => assert.equal(process.env.RAN_ON, "${version}"));`),
  });
  beforeAll(() => makeNode(join(project.pool.machine.env.HOME, ".nvm/versions/node/v70.3.0"), "v70.3.0"));

  test("names the project's own Node, which ran the tests", async () => {
    const { verdict } = await (await project.base({ ".nvmrc": "70" })).gate(needing("v70.3.0"));

    expect(verdict).toMatchObject({ passed: true, node: "70.3.0", findings: [], tests: { ran: 4 } });
  });

  test("leaves a change unchecked if another major version had to stand in", async () => {
    const { verdict } = await (await project.base({ ".nvmrc": "72" })).gate(HARMLESS);

    expect(verdict.node).toBe("70.3.0");
    expect(verdict.findings).toMatchObject([
      { kind: "unchecked", message: expect.stringMatching(/asks for Node 72, and this ran on 70\..* answered 404/) },
    ]);
  });

  test("says so if another release of the same major version stood in", async () => {
    const { verdict } = await (await project.base({ ".nvmrc": "70.1.0" })).gate(HARMLESS);

    expect(verdict.findings).toEqual([]);
    expect(verdict.checks.at(-1)).toMatchObject({
      name: "node",
      outcome: "not_run",
      message: expect.stringContaining("asks for Node 70.1.0, and this ran on 70.3.0"),
    });
  });

  test("leaves a change of the pin unchecked", async () => {
    const { verdict } = await (await project.base()).gate({ ".nvmrc": "70", ...HARMLESS });

    expect(verdict.findings.filter(({ kind }) => kind === "unchecked")).toMatchObject([{ file: ".nvmrc" }]);
  });
});
