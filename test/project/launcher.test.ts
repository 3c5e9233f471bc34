import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { git, gitBytes, tryGit, withGitLauncher } from "../../server/repository/git";
import { temporaryFolder } from "../support/machine";
import { eventually } from "../support/processes";

const folder = temporaryFolder();
const inShell = (script) => git(folder, ["-c", `alias.try=!${script}`, "try"]);
const parentOfGit = async () => Number(await inShell("cut -d' ' -f4 /proc/$PPID/stat"));
const onLinux = test.runIf(process.platform === "linux");

onLinux("through the launcher, calls at once each get their own bytes, and a failure is the same", async () => {
  await git(folder, ["init", "--quiet"]);
  const failure = await tryGit(folder, ["cat-file", "blob", "none"]);
  const contents = [0, 1, 3_000_000].map((size) => randomBytes(size));

  await withGitLauncher(async () => {
    expect(await parentOfGit()).not.toBe(process.pid);
    const ids = await Promise.all(contents.map((input) => git(folder, ["hash-object", "-w", "--stdin"], { input })));
    const read = await Promise.all(ids.map((id) => gitBytes(folder, ["cat-file", "blob", id])));
    expect(read.map((bytes, index) => bytes.equals(contents[index]))).toEqual([true, true, true]);
    expect(await tryGit(folder, ["cat-file", "blob", "none"])).toEqual(failure);
    await expect(git(folder, ["version"], { env: { PATH: folder } })).rejects.toThrow("git was not found");
  });

  expect(await parentOfGit()).toBe(process.pid);
});

onLinux("a launcher outlasts a signal to stop, is replaced if it is killed, and ends with the work", async () => {
  let second;
  await withGitLauncher(async () => {
    const first = await parentOfGit();
    await inShell(`kill -TERM ${first} && kill -INT ${first}`);
    expect(await parentOfGit()).toBe(first);

    await expect(inShell(`kill -KILL ${first}`)).rejects.toThrow("the process that starts it has ended");
    second = await parentOfGit();
    expect(second).not.toBe(first);
  });

  await eventually(() => expect(() => process.kill(second, 0)).toThrow("ESRCH"));
});
