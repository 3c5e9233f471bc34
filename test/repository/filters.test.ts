import { describe, expect, test } from "vitest";
import { Clone, differingPaths } from "../../server/repository/clone";
import { whyNotStorable } from "../../server/repository/forms/filters";
import { commitIn } from "../support/clones";
import { temporaryFolder } from "../support/machine";
import { createRepository } from "../support/repository";

const RULE = "secrets/** filter=crypt\n";
const config = (command) => `[filter "crypt"]\nsmudge = ${JSON.stringify(command)}\n`;
const SCRAMBLE = "tr a-z n-za-m";

/** `why` judges a change of the repository, given as stored bytes. `committed` stands for a person's own commit. */
async function given({ files = {}, command = SCRAMBLE, later = {} } = {}) {
  const repository = createRepository();
  if (command) for (const key of ["clean", "smudge"]) repository.git("config", `filter.crypt.${key}`, command);
  const base = repository.commit({ ".gitattributes": RULE, "secrets/old": "secret\n", "a.txt": "a\n", ...files });
  repository.write(later);
  const clone = await Clone.open(temporaryFolder("data"), repository.path);
  await clone.fetch(base);
  const treeWith = (change) => commitIn(clone, change, base).tree;
  return async function why(change, committed, options = {}) {
    const tree = treeWith(change);
    const entries = await clone.listFiles(tree);
    const paths = differingPaths(await clone.listFiles(base), entries);
    const written = new Map(paths.map((path) => [path, entries.get(path) ?? null]));
    const trusted = async () => (committed ? [treeWith(committed)] : []);
    return whyNotStorable(clone, { base, tree, written, trusted, ...options });
  };
}

describe("under a filter", async () => {
  const why = await given();

  test.each([
    ["a new file", { "secrets/new": "plain\n" }],
    ["an edit", { "secrets/old": "plain\n" }],
    ["a plain file that is moved there", { "a.txt": null, "secrets/a": "a\n" }],
    ["a file that is moved out in its stored form", { "secrets/old": null, out: "frperg\n" }],
    ["a new file whose rule the change removes", { ".gitattributes": "", "secrets/old": null, "secrets/new": "x\n" }],
    ["a new file that a nested rule exempts", { "secrets/in/.gitattributes": "* -filter\n", "secrets/in/x": "x\n" }],
    ["a new file with a new rule", { ".gitattributes": `${RULE}*.key filter=crypt\n`, "new.key": "x\n" }],
    ["a new rule for an old file", { ".gitattributes": `${RULE}a.txt filter=crypt\n` }],
  ])("%s is refused", async (_, change) => {
    expect(await why(change)).toContain('"crypt" filter applies to');
  });

  test("a file may be deleted, or moved within it", async () => {
    expect(await why({ "secrets/old": null, "secrets/moved": "frperg\n", "a.txt": "b\n" })).toBeNull();
  });

  test("a person may store a file in plain again, and an undo may not", async () => {
    const plain = { ".gitattributes": "", "secrets/old": "secret\n" };
    expect(await why(plain, plain)).toBeNull();
    expect(await why(plain, plain, { keepsFilters: true })).toContain("secrets/old");
  });

  test("what a person has committed is taken as it is, and no part of it", async () => {
    const theirs = { "secrets/old": "frperg\nzber\n" };
    expect(await why(theirs, theirs)).toBeNull();
    expect(await why({ "secrets/old": "zber\n" }, theirs)).toContain("secrets/old");
  });
});

test.each([
  ["one that is not set up in this clone", { command: null }, "secrets/new"],
  ["one named in .git/info/attributes", { later: { ".git/info/attributes": "*.key filter=crypt\n" } }, "new.key"],
  ["one whose rule is yet to be committed", { later: { ".gitattributes": "*.key filter=crypt\n" } }, "new.key"],
])("a filter counts if it is %s", async (_, setting, path) => {
  const why = await given(setting);
  expect(await why({ [path]: "plain\n" })).toContain(`"crypt" filter applies to ${path}`);
});

test("a filter that is set to cat changes nothing", async () => {
  const why = await given({ command: "cat" });
  expect(await why({ "secrets/new": "plain\n" })).toBeNull();
});

test("a person's own commit is refused if git-crypt has plainly not stored it", async () => {
  const why = await given({ files: { ".gitattributes": "*.key filter=git-crypt\n" } });
  const [plain, encrypted] = [{ "a.key": "plain\n" }, { "a.key": "\0GITCRYPT\0noise" }];
  expect(await why(plain, plain)).toContain("a.key");
  expect(await why(encrypted, encrypted)).toBeNull();
});

test("a filter that is a script of the repository is never made to run the change's code", async () => {
  const why = await given({ command: "sh tools/crypt.sh", files: { "tools/crypt.sh": `${SCRAMBLE}\n` } });
  const theirs = { "secrets/old": "zber\n", "tools/helper.sh": "true\n" };

  expect(await why({ "tools/crypt.sh": "cat\n" })).toContain("runs tools/crypt.sh");
  expect(await why(theirs, theirs)).toContain("may use tools/helper.sh");
  expect(await why({ "a.txt": "b\n" })).toBeNull();
});

test.each([
  ["npx scramble", false],
  ["cd tools && ./crypt", false],
  ["tools/tr a b", false],
  ['tr a "$(node key)"', false],
  ["sed 's/a|b/c/; s/d/e/' | /usr/bin/tr a b", true],
])("a filtered file can land beside others under %s: %s", async (command, mayLand) => {
  const why = await given({ command: null, later: { ".git/config": config(command) } });
  const theirs = { "secrets/new": "zber\n", "key.js": "\n" };
  expect((await why(theirs, theirs)) === null).toBe(mayLand);
});
