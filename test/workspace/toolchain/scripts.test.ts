import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { StageLog } from "../../../server/system/stage-log";
import { failureOf } from "../../../server/workspace/scripts/results";
import { allows, readScriptRules } from "../../../server/workspace/scripts/rules";
import { buildsFolder } from "../../../server/workspace/scripts/shared-builds";
import { available } from "../../support/available";
import { openProject } from "../../support/gate";
import { listen } from "../../support/listen";
import { canTestContainment } from "../../support/machine";

const pnpm = (settings) => ({ "package.json": { pnpm: settings } });

test.each([
  ["npm", {}, "a b bcrypt"],
  ["npm", { ".npmrc": "ignore-scripts = true\r\n" }, ""],
  ["npm", { "package.json": { allowScripts: { a: false } } }, "b bcrypt"],
  ["npm", { "package.json": { allowScripts: { "a@1.0.0 || 2.0.0": true, "b@2.0.0": true, bcrypt: false } } }, "a"],
  ["npm", { ".npmrc": "allow-scripts=b, c" }, "b bcrypt"],
  ["npm@12.1.0", {}, "bcrypt"],
  ["npm@12.1.0", { ".npmrc": "dangerously-allow-all-scripts=true" }, "a b bcrypt"],
  ["pnpm@8.15.0", {}, "a b bcrypt"],
  ["pnpm@9.1.0", pnpm({ neverBuiltDependencies: ["a"] }), "b bcrypt"],
  ["pnpm@9.1.0", pnpm({ onlyBuiltDependencies: ["a"] }), "a bcrypt"],
  ["pnpm@10", {}, "bcrypt"],
  ["pnpm@10", pnpm({ neverBuiltDependencies: [] }), "a b bcrypt"],
  ["pnpm@10", { ...pnpm({ onlyBuiltDependenciesFile: "list.json" }), "list.json": ["b"] }, "b bcrypt"],
  ["pnpm@10", { ".npmrc": "only-built-dependencies[]=a\nonly-built-dependencies[]=b" }, "a b bcrypt"],
  ["pnpm@10", { "pnpm-workspace.yaml": "onlyBuiltDependencies: [a]\nignoredBuiltDependencies: [bcrypt]" }, "a"],
  [
    "pnpm@11",
    { "pnpm-workspace.yaml": "allowBuilds:\n  a: true\n  b: set this to true or false\n  bcrypt: false" },
    "a",
  ],
  ["pnpm@11", { "pnpm-workspace.yaml": "dangerouslyAllowAllBuilds: true" }, "a b bcrypt"],
  ["yarn@1", {}, "a b bcrypt"],
  ["yarn@1", { ".yarnrc": "ignore-scripts true" }, ""],
  ["yarn@3.6.0", { "package.json": { dependenciesMeta: { "a@1.0.0": { built: false } } } }, "b bcrypt"],
  ["yarn@4", { "yarn.lock": "__metadata:\n  version: 8\n" }, "a b bcrypt"],
  ["yarn@4", { "yarn.lock": "__metadata:\n  version: 9\n" }, "bcrypt"],
  ["yarn@4.19.0", { "package.json": { dependenciesMeta: { a: { built: true } } } }, "a bcrypt"],
  ["yarn@4.19.0", { ".yarnrc.yml": "enableScripts: true" }, "a b bcrypt"],
  ["bun", {}, "b bcrypt"],
  ["bun", { "package.json": { trustedDependencies: ["a"] } }, "a bcrypt"],
])("under %s with %j, the scripts that run are those of: %s", async (pin, files, expected) => {
  const [name, version = null] = pin.split("@");
  const read = (path) => (typeof files[path] === "object" ? JSON.stringify(files[path]) : (files[path] ?? null));

  const rules = await readScriptRules({ name, version, lockfile: null }, { read, trustedByBun: async () => ["b"] });

  expect(["a", "b", "bcrypt"].filter((name) => allows(rules, { name, version: "1.0.0" })).join(" ")).toBe(expected);
});

test.each([
  ["gyp ERR! stack Error: not found: make", /takes a C\+\+ compiler, make and Python/],
  ["make: g++: No such file or directory", /takes a C\+\+ compiler/],
  ["../src/a.cc:3:10: fatal error: cairo.h: No such file or directory", /takes `cairo.h`/],
  ["../src/a.cpp:9:1: error: 'Old' is not a member of 'v8'", /does not compile for Node 24.1.0: "'Old' is not/],
  ["> a@1.0.0 postinstall\n> node a.js\n\nno database\n ELIFECYCLE  Command failed", /^It stops at "no database"\.$/],
  ["gyp ERR! cwd /data/Application Support/node_modules/a", /under a path with a space/],
  ["> a@1.0.0 postinstall\n> false", /exits with 1, and says nothing/],
])("a script that says %j is given a cause", (output, cause) => {
  expect(failureOf("a@1.0.0", { exitCode: 1, output }, "v24.1.0").cause).toMatch(cause);
});

const canCompile = () =>
  available(
    spawnSync("sh", ["-c", "command -v g++ && command -v make && command -v python3"]).status === 0,
    'Compiling a native module needs "sudo apt install build-essential python3".',
  );

describe.runIf(canTestContainment() && canCompile())("a native module", () => {
  test("compiles once when its mirror is refused, and is downloaded once a person admits that", async () => {
    const asked = [];
    const mirror = await listen(createServer(({ url }, response) => asked.push(url) && response.end(mirror.prebuilt)));
    const host = `127.0.0.1:${mirror.port}`;
    const files = {
      "package.json": { name: "app", dependencies: { "native-answer": "1.0.0" } },
      ".npmrc": `native_answer_binary_host=${mirror.url}\n//registry.example/:_authToken=committed-token\n`,
      "src/secret.js": "",
    };
    const project = await openProject(files, { shortcuts: false });
    onTestFinished(() => Promise.all([project.close(), mirror.close()]));
    async function install(workspace, settings) {
      const stages = new StageLog();
      await workspace.load((await (await project.base({}, settings)).contextOf()).snapshot, undefined, stages);
      expect((await workspace.exec(`node -p 'require("native-answer").answer'`)).output).toBe("42\n");
      expect(stages.ended.map(({ name }) => name)).toEqual(["Node", "install", "scripts"]);
      return stages.ended.at(-1).found;
    }
    const [first, second] = [project.workspace, await project.pool.acquire(project.clone)];

    expect(await install(first)).toBe(`Ran native-answer@1.0.0. Refused a download from ${host}`);
    const seen = first.files.readText("node_modules/native-answer/seen.json");
    expect(JSON.parse(seen).files).toEqual(["node_modules", "package.json"]);
    expect(seen).not.toContain("committed-token");

    // The script's note still names the first workspace, so it has not run here.
    expect(await install(second)).toBe("Reused the build of native-answer@1.0.0");
    expect(second.files.readText("node_modules/native-answer/seen.json")).toBe(seen);
    expect(asked).toEqual([]);

    mirror.prebuilt = first.files.read("node_modules/native-answer/build/Release/answer.node");
    rmSync(buildsFolder(project.clone.folder), { recursive: true });
    expect(await install(second, { downloadHosts: [host] })).toBe("Ran native-answer@1.0.0");
    expect(asked).toEqual(["/answer.node"]);
    expect(second.files.readText("node_modules/native-answer/build/Makefile")).toBeNull();
  });
});
