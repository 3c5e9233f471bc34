import { chmodSync, readFileSync, symlinkSync } from "node:fs";
import { execa } from "execa";
import { expect, test } from "vitest";
import { BIN } from "../support/cli";
import { temporaryFolder, testEnvironment } from "../support/machine";
import { createRepository } from "../support/repository";
import { NOTES } from "../support/scripts";

// The script and the settings are those of the page, and they are run as Claude Code runs them.

const PAGE = readFileSync("docs/own-agent.md", "utf8");
const block = (language) => new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "ms").exec(PAGE)[1];

test("the Stop hook holds Claude while the gate is red, and once for a weakening or a check that can't be made", async () => {
  const [hook] = JSON.parse(block("json")).hooks.Stop[0].hooks;
  const user = createRepository();
  user.write({
    ".claude/holdpoint-stop.mjs": block("js"),
    "bin/holdpoint": `#!/bin/sh\nexec "${process.execPath}" "${BIN}" "$@" --no-sandbox\n`,
  });
  chmodSync(`${user.path}/bin/holdpoint`, 0o755);
  const env = testEnvironment({ HOME: user.path, TMPDIR: temporaryFolder() });
  const repository = createRepository(NOTES);
  const stop = (PATH = `${user.path}/bin:${env.PATH}`) =>
    execa("/bin/sh", ["-c", hook.command], {
      env: { ...env, PATH },
      extendEnv: false,
      reject: false,
      input: JSON.stringify({ session_id: "s1", cwd: repository.path, stop_hook_active: true }),
    });

  expect(await stop()).toMatchObject({ exitCode: 0, stdout: "" });

  repository.write({ "notes.txt": "" });
  const red = { exitCode: 2, stderr: expect.stringMatching(/gate is red.*\n.*"name":"tests","outcome":"failed"/) };
  expect([await stop(), await stop()]).toMatchObject([red, red]);

  repository.write({ "package.json": { ...NOTES["package.json"], scripts: { test: "true" } }, "notes.txt": "two\n" });
  expect(await stop()).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(/weakenings.*\npackage.json/) });
  const warned = await stop();
  expect([warned.exitCode, JSON.parse(warned.stdout).systemMessage]).toEqual([0, expect.stringMatching("weakenings")]);

  repository.write({ "package.json": NOTES["package.json"] });
  expect(await stop()).toMatchObject({ exitCode: 0, stdout: "" });

  const onlyNode = temporaryFolder("bin");
  symlinkSync(process.execPath, `${onlyNode}/node`);
  expect(await stop(onlyNode)).toMatchObject({ exitCode: 2, stderr: expect.stringMatching("could not check") });
  expect(await stop(onlyNode)).toMatchObject({ exitCode: 0, stdout: expect.stringMatching("could not check") });
  expect(Number(/timeout: ([\d_]+)/.exec(block("js"))[1].replaceAll("_", ""))).toBeLessThan(hook.timeout * 1000);
});
