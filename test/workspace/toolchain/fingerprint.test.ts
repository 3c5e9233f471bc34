import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fingerprintOf } from "../../../server/workspace/scripts/scripted-packages";
import { temporaryFolder } from "../../support/machine";

test("a package's fingerprint tells of a link or a package that was put inside it, and not of a launcher", async () => {
  const folder = temporaryFolder("package");
  const read = () => fingerprintOf(folder, { nested: true });
  const plain = await read();

  mkdirSync(join(folder, "node_modules/.bin"), { recursive: true });
  writeFileSync(join(folder, "node_modules/.bin/tool"), folder);
  expect(await read()).toBe(plain);

  symlinkSync(".bin/tool", join(folder, "node_modules/optional.js"));
  const linked = await read();
  writeFileSync(join(folder, "node_modules/other.js"), "");

  expect(new Set([plain, linked, await read()]).size).toBe(3);
  expect(await fingerprintOf(folder)).toBe(plain);
});
