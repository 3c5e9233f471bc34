import { execFileSync } from "node:child_process";
import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { contentInUse } from "../../server/workspace/in-use";
import { temporaryFolder } from "../support/machine";

test.runIf(process.platform === "linux")("nothing is read through a link while an agent is at work", () => {
  const [root, outside] = [temporaryFolder(), temporaryFolder()].map((folder) => realpathSync(folder));
  mkdirSync(join(root, "src"));
  writeFileSync(join(root, "src/run.sh"), "own", { mode: 0o755 });
  writeFileSync(join(outside, "secret"), "not its own");
  symlinkSync(outside, join(root, "linked"));
  execFileSync("mkfifo", [join(root, "pipe")]);

  expect(contentInUse(root, "src/run.sh")).toEqual({ mode: "100755", bytes: Buffer.from("own") });
  expect(contentInUse(root, "linked")).toEqual({ mode: "120000", bytes: Buffer.from(outside) });
  for (const path of ["linked/secret", "pipe", "pipe/file", "gone/file"]) expect(contentInUse(root, path)).toBeNull();
});
