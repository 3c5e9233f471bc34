import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { concerns } from "../../server/core/model/conflict";
import { rebaseChange } from "../../server/landing/rebase";
import { Clone } from "../../server/repository/clone";
import { temporaryFolder } from "../support/machine";
import { createRepository } from "../support/repository";

// One rebase holds every kind of conflict, each on paths of its own.

const lines = (name) => Array.from({ length: 20 }, (_, line) => `${name} ${line}\n`).join("");
const binary = (text) => Buffer.from(`\0${text}`);
const NAMES = ["lines", "dropped", "gone", "both", "mine", "theirs", "followed", "typed", "grew", "moved/a", "moved/b"];

let repository, git, rebased, tip, clone;
beforeAll(async () => {
  const files = [...NAMES, "shrank/a", "split/a", "split/b", "odd\nname é"].map((name) => [name, lines(name)]);
  ({ git } = repository = createRepository({ ...Object.fromEntries(files), picture: binary("base") }));
  const link = (path, to) => {
    rmSync(join(repository.path, path), { force: true });
    symlinkSync(to, join(repository.path, path));
  };
  const submodule = (path, digit) => git("update-index", "--add", "--cacheinfo", `160000,${digit.repeat(40)},${path}`);
  const edited = (name, word) => ({ [name]: `${word}\n${lines(name)}` });
  const commit = (changes, submodules) => {
    repository.write(changes);
    git("add", "--all");
    for (const entry of Object.entries(submodules)) submodule(...entry);
    git("commit", "--quiet", "--message", "Work");
    return repository.head();
  };
  link("link", "base");
  const base = commit({}, { module: "1" });

  git("mv", "both", "both-target");
  git("mv", "theirs", "theirs-renamed");
  git("mv", "moved", "moved-to");
  link("link", "target");
  link("typed", "elsewhere");
  repository.write({ shrank: null, grew: null, split: null });
  tip = commit(
    {
      ...{ ...edited("lines", "target"), ...edited("dropped", "target"), gone: null, mine: null },
      ...{ followed: null, "followed-renamed": `target\n${lines("followed")}`, ...edited("odd\nname é", "target") },
      ...{ picture: binary("target"), added: "target\n", script: "same\n", tool: "target\n", docs: "a file\n" },
      ...{ shrank: "a file\n", "grew/new": "new\n", "left/a": lines("split/a"), "right/b": lines("split/b") },
    },
    { module: "2", vendor: "4" },
  );

  git("checkout", "--quiet", "--force", "--detach", base);
  git("mv", "both", "both-change");
  git("mv", "mine", "mine-renamed");
  link("link", "change");
  repository.write({ script: "same\n", tool: "change\n" });
  for (const name of ["script", "tool"]) chmodSync(join(repository.path, name), 0o755);
  const change = commit(
    {
      ...Object.assign(
        {},
        ...["lines", "gone", "followed", "typed", "grew", "shrank/a"].map((n) => edited(n, "change")),
      ),
      ...{ dropped: null, theirs: null, "odd\nname é": null, picture: binary("change"), added: "change\n" },
      ...{ "docs/page": "page\n", "vendor/code": "code\n", "moved/new": "new\n", "split/new": "another\n" },
    },
    { module: "3" },
  );

  clone = await Clone.open(temporaryFolder("data"), repository.path);
  for (const commit of [tip, change]) await clone.fetch(commit);
  git("-C", clone.gitDir, "config", "merge.directoryRenames", "true");
  rebased = await rebaseChange(clone, { base, tree: await clone.treeOf(change) }, tip);
});

/** How a tree differs from the target in one conflict, as "A path", "M path" or "D path". */
async function differences(tree, conflict) {
  const files = (await clone.changedFiles(tip, tree)).filter(({ path }) => concerns(conflict, path));
  return files.map(({ status, path }) => `${status[0].toUpperCase()} ${path}`);
}

const KINDS = [
  ["lines", ["lines"], ["M lines"], ["M lines"]],
  ["lines", ["followed-renamed"], ["M followed-renamed"], ["M followed-renamed"]],
  ["both_added", ["added"], ["M added"], ["M added"]],
  ["both_added", ["tool"], ["M tool"], ["M tool"]],
  ["mode", ["tool"], ["M tool"], ["M tool"]],
  ["mode", ["script"], [], ["M script"]],
  ["binary", ["picture"], [], ["M picture"]],
  ["link", ["link"], [], ["M link"]],
  ["submodule", ["module"], [], ["M module"]],
  ["change_deleted", ["dropped"], [], ["D dropped"]],
  ["change_deleted", ["odd\nname é"], [], ["D odd\nname é"]],
  ["target_deleted", ["gone"], ["A gone"], ["A gone"]],
  ["both_renamed", ["both", "both-target", "both-change"], ["A both-change"], ["A both-change", "D both-target"]],
  ["change_renamed", ["mine", "mine-renamed"], ["A mine-renamed"], ["A mine-renamed"]],
  ["target_renamed", ["theirs", "theirs-renamed"], [], ["D theirs-renamed"]],
  ["folder_moved", ["moved-to/new", "moved/new"], ["A moved-to/new"], ["A moved-to/new"]],
  ["folder_moved", ["split"], ["A split/new"], ["A split/new"]],
  ["file_folder", ["docs"], ["A docs~change/page"], ["D docs", "A docs/page"]],
  ["file_folder", ["vendor"], ["A vendor~change/code"], ["D vendor", "A vendor/code"]],
  ["file_folder", ["shrank"], ["A shrank~change/a"], ["D shrank", "A shrank/a"]],
  ["file_folder", ["grew"], ["A grew~change"], ["A grew", "D grew/new"]],
  ["file_type", ["typed"], ["A typed~change"], ["M typed"]],
];

test.each(KINDS)("a conflict of the kind %s in %j is named, and the change's side is kept", async (...row) => {
  const [kind, paths, shown, own] = row;
  const conflict = rebased.conflicts.find((found) => found.kind === kind && found.paths[0] === paths[0]);

  expect(conflict?.paths).toEqual(paths);
  expect(await differences(rebased.tree, conflict)).toEqual(shown);
  expect(await differences(rebased.ownTree, conflict)).toEqual(own);
});

test("there are no other conflicts, and nothing differs from the target outside them", async () => {
  const changed = await clone.changedFiles(tip, rebased.tree);

  expect(rebased.conflicts).toHaveLength(KINDS.length);
  expect(changed.filter(({ path }) => !rebased.conflicts.some((conflict) => concerns(conflict, path)))).toEqual([]);
});

test("the change's side of a file has no markers, also where the target has renamed it", async () => {
  const read = async (tree, path) => String(await clone.readFile(tree, path));

  expect(await read(rebased.tree, "followed-renamed")).toMatch(/^<{7} /);
  expect(await read(rebased.ownTree, "followed-renamed")).toBe(`change\n${lines("followed")}`);
});
