import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { git, gitBytes, tryGit } from "../../server/repository/git";
import { commitIn, emptyClone } from "../support/clones";
import { temporaryFolder } from "../support/machine";

const folder = temporaryFolder();

test("calls at once each get their own bytes", async () => {
  await git(folder, ["init", "--quiet"]);
  const contents = [0, 1, 3_000_000].map((size) => randomBytes(size));

  const ids = await Promise.all(contents.map((input) => git(folder, ["hash-object", "-w", "--stdin"], { input })));
  const read = await Promise.all(ids.map((id) => gitBytes(folder, ["cat-file", "blob", id])));

  expect(read.map((bytes, index) => bytes.equals(contents[index]))).toEqual([true, true, true]);
});

test("a failure has git's own words, even when git left its input unread", async () => {
  const failure = await tryGit(folder, ["no-such-command"], { input: randomBytes(3_000_000) });

  expect(failure).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("no-such-command") });
});

test("a clone tells whether a commit holds a text", async () => {
  const clone = await emptyClone();
  const { commit } = commitIn(clone, { "key.pem": "first\nsecond\n" });

  expect(await clone.holdsLines(commit, "first\nsecond")).toBe(true);
  expect(await clone.holdsLines(commit, "third")).toBe(false);
});

test("without git, the error says to install it", async () => {
  await expect(git(folder, ["version"], { env: { PATH: folder } })).rejects.toThrow("git was not found");
});
