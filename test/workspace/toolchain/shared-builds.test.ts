import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { InstallScripts } from "../../../server/workspace/scripts/install-scripts";
import { SharedBuilds } from "../../../server/workspace/scripts/shared-builds";
import { temporaryFolder, testEnvironment } from "../../support/machine";

test("a change may reuse the base's build of a native module, and the base never one of a change", async () => {
  const builds = new SharedBuilds(temporaryFolder());
  async function builtBy(builder, apart) {
    const root = temporaryFolder();
    const folder = join(root, "node_modules", "native");
    mkdirSync(folder, { recursive: true });
    const manifest = { name: "native", version: "1.0.0", scripts: { install: "node-gyp rebuild" } };
    writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
    const run = async () => (writeFileSync(join(folder, "built"), builder), { exitCode: 0 });
    const node = { version: process.version, bin: "/usr/bin" };
    const site = { machine: { env: testEnvironment() }, builds, root, folders: ["node_modules"], node, run };
    await new InstallScripts({ ...site, profile: { root: "." } }).runOfPackages(() => true, apart);
    return readFileSync(join(folder, "built"), "utf8");
  }

  expect([await builtBy("a change", "a"), await builtBy("the base"), await builtBy("another", "b")]).toEqual([
    "a change",
    "the base",
    "the base",
  ]);
});
