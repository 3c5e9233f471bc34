import {
  chmodSync,
  cpSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { beforeAll, beforeEach, expect, test } from "vitest";
import { landInFolder } from "../../server/landing/land-in-folder";
import { commitAsUser } from "../../server/landing/user-commit";
import { Clone } from "../../server/repository/clone";
import { temporaryFolder } from "../support/machine";
import { createRepository } from "../support/repository";

const BEFORE = { "edited.txt": "one\n", "removed.txt": "old\n" };
const AFTER = { "edited.txt": "two\n", "removed.txt": null, "docs/added.txt": "new\n" };
const TOUCHED = Object.keys(AFTER);
const LATIN_1 = Buffer.from("caf\xe9\r\n", "latin1");

let repository, git, clone, landing, copies;
beforeAll(async () => {
  ({ git } = repository = createRepository({ ...BEFORE, ".gitignore": ".env\n", "other.txt": "other\n" }));
  const base = repository.commit({ "second.txt": "second\n" });
  clone = await Clone.open(temporaryFolder("data"), repository.path);
  await clone.fetch(base);
  const files = Object.entries(AFTER).map(([path, text]) => [
    path,
    text && { mode: "100644", bytes: Buffer.from(text) },
  ]);
  const wanted = { base, tree: await clone.writeTree(base, new Map(files)), message: "Go\n\nHoldpoint-Run: abc\n" };
  landing = { ...(await commitAsUser(clone, wanted, { env: {} })), branch: "main" };
  copies = [repository.path, clone.folder].map((folder) => ({ folder, copy: temporaryFolder("copy") }));
  for (const { folder, copy } of copies) cpSync(folder, copy, { recursive: true });
});
beforeEach(() => {
  for (const { folder, copy } of copies) {
    rmSync(folder, { recursive: true });
    cpSync(copy, folder, { recursive: true });
  }
  git("update-index", "--refresh");
});

const attempt = () => landInFolder(clone, landing, { runId: "abc" });
const inside = (folder, ...args) => git("-c", "core.fsmonitor=false", "-c", "core.hooksPath=", "-C", folder, ...args);
const checkouts = () =>
  git("worktree", "list", "--porcelain")
    .match(/(?<=^worktree ).*/gm)
    .filter((folder) => existsSync(join(folder, ".git")));

/** The bytes and mode of every file of every checkout and of .git, but for objects, and each index's entries. */
function everything() {
  const state = {};
  for (const folder of new Set([repository.path, ...checkouts()])) {
    for (const name of readdirSync(folder, { recursive: true })) {
      const path = join(folder, name);
      const stats = lstatSync(path);
      // An index also caches times, which git may refresh at any moment.
      if (stats.isDirectory() || /^\.git\/(objects\/|(.*\/)?index$)/.test(name)) continue;
      state[path] = `${stats.mode} ${stats.isSymbolicLink() ? readlinkSync(path) : readFileSync(path, "hex")}`;
    }
    for (const row of inside(folder, "ls-files", "--stage", "-t").split("\n")) {
      const [entry, name] = row.split("\t");
      state[`${join(folder, name)} staged`] = `${state[`${join(folder, name)} staged`] ?? ""}${entry}`;
    }
  }
  return state;
}

function differences(before, after) {
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].filter((key) => before[key] !== after[key]);
}

function linkedCheckout(...args) {
  const folder = join(temporaryFolder(), "linked copy");
  git("worktree", "add", "--quiet", folder, ...args);
  return folder;
}

const leaveMain = () => git("switch", "--quiet", "--create", "side");
const failing = (...args) => void expect(() => git(...args)).toThrow();

function workElsewhere() {
  repository.write({ "other.txt": "stashed\n" });
  git("stash", "--quiet");
  repository.write({ "other.txt": "staged\n", "intended.txt": "soon" });
  git("add", "other.txt");
  git("add", "--intent-to-add", "intended.txt");
  repository.write({ "other.txt": LATIN_1, "second.txt": null, "docs/mine.txt": "untracked", ".env": "SECRET=1" });
  symlinkSync("nowhere", join(repository.path, "link"));
}

/** Were one of these to run, the file that it writes would show up as a difference. */
function programsOfTheRepository() {
  const names = ["reference-transaction", "post-checkout", "post-merge", "post-index-change", "pre-commit"];
  for (const name of [...names, "pre-receive", "update", "post-receive", "post-update", "monitor"]) {
    repository.write({ [`.git/hooks/${name}`]: `#!/bin/sh\necho ${name} >> "${repository.path}/ran"\n` });
    chmodSync(join(repository.path, ".git/hooks", name), 0o755);
  }
  git("config", "core.fsmonitor", join(repository.path, ".git/hooks/monitor"));
}

const here = () => repository.path;

// Each sets a state up, and returns the checkout that holds the target, if one does.
test.each([
  ["clean", here],
  ["with staged, unstaged, stashed, untracked and ignored work elsewhere", () => (workElsewhere(), here())],
  ["with hooks and a file-system monitor", () => (programsOfTheRepository(), here())],
  [
    "with autostash and merge options set",
    () => {
      workElsewhere();
      git("config", "merge.autoStash", "true");
      git("config", "branch.main.mergeOptions", "--squash");
      return here();
    },
  ],
  [
    "on another branch, with edits to the same files",
    () => void (leaveMain(), repository.write({ "edited.txt": "x" })),
  ],
  ["on another branch, with hooks", () => void (leaveMain(), programsOfTheRepository())],
  ["on no branch", () => void git("switch", "--quiet", "--detach")],
  ["beside a linked checkout of the target", () => (leaveMain(), workElsewhere(), linkedCheckout("main"))],
  ["while another branch is being rebased", () => (leaveMain(), failing("rebase", "--exec", "false", "HEAD~1"))],
])("a repository %s takes the commit, and no other byte changes", async (_, setUp) => {
  const holder = setUp();
  const before = everything();

  expect(await attempt()).toEqual({ kind: "landed", commit: landing.commit });

  const paths = holder ? TOUCHED.flatMap((path) => [join(holder, path), `${join(holder, path)} staged`]) : [];
  const besidesLogs = differences(before, everything()).filter((path) => !/\/\.git\/(.*\/)?logs\//.test(path));
  expect(besidesLogs.sort()).toEqual([join(repository.path, ".git/refs/heads/main"), ...paths].sort());
  expect(repository.head("main")).toBe(landing.commit);
  if (holder) expect(inside(holder, "status", "--porcelain", "--", ...TOUCHED)).toBe("");
});

const mine = (path) => repository.write({ [path]: LATIN_1 });

function conflictingBranch() {
  git("switch", "--quiet", "--create", "theirs", "HEAD~1");
  repository.commit({ "second.txt": "theirs\n" });
  git("switch", "--quiet", "main");
}

test.each([
  ["an unstaged edit", "work on edited.txt is", () => mine("edited.txt")],
  ["a staged edit", "work on edited.txt is", () => (mine("edited.txt"), git("add", "."))],
  [
    "an edit that only the index has",
    "work on edited.txt is",
    () => (mine("edited.txt"), git("add", "."), repository.write(BEFORE)),
  ],
  ["an edit to a file that would be removed", "work on removed.txt is", () => mine("removed.txt")],
  ["a deleted file", "work on edited.txt is", () => repository.write({ "edited.txt": null })],
  [
    "an edit that git was told to overlook",
    "edited.txt",
    () => (git("update-index", "--assume-unchanged", "edited.txt"), mine("edited.txt")),
  ],
  [
    "an edit to a file marked skip-worktree",
    "edited.txt",
    () => (git("update-index", "--skip-worktree", "edited.txt"), mine("edited.txt")),
  ],
  ["an untracked file", "work on docs/added.txt is", () => mine("docs/added.txt")],
  [
    "an ignored file",
    "work on docs/added.txt is",
    () => repository.write({ "docs/.gitignore": "*", "docs/added.txt": "x" }),
  ],
  [
    "an ignored folder",
    "work on docs/added.txt/a is",
    () => repository.write({ "docs/.gitignore": "*", "docs/added.txt/a": "x" }),
  ],
  ["a file where a folder must go", "work on docs is", () => mine("docs")],
  ["a rebase", "A rebase is under way", () => failing("rebase", "--exec", "false", "HEAD~1")],
  [
    "a rebase in a linked checkout",
    "A rebase is under way",
    () => (leaveMain(), failing("-C", linkedCheckout("main"), "rebase", "--exec", "false", "HEAD~1")),
  ],
  ["a merge", "A merge is under way", () => (conflictingBranch(), failing("merge", "theirs"))],
  ["a cherry-pick", "A cherry-pick is under way", () => (conflictingBranch(), failing("cherry-pick", "theirs"))],
  ["a bisect", "A bisect is under way", () => git("bisect", "start")],
  ["the index's lock", "delete /", () => repository.write({ ".git/index.lock": "" })],
  ["the branch's lock", "main.lock", () => repository.write({ ".git/refs/heads/main.lock": "" })],
])("%s in the way is named, and not one byte changes", async (_, words, setUp) => {
  setUp();
  const before = everything();

  await expect(attempt()).rejects.toThrow(words);

  expect(differences(before, everything())).toEqual([]);
});

test("a merge that was killed among the files asks about a torn one, and finishes the rest", async () => {
  repository.write({ "removed.txt": null, "docs/added.txt": "new\n", "edited.txt": "tw", ".git/index.lock": "" });
  await expect(attempt()).rejects.toThrow("index.lock");
  rmSync(join(repository.path, ".git/index.lock"));
  await expect(attempt()).rejects.toThrow("Your uncommitted work on edited.txt is in the way");
  git("restore", "edited.txt");

  await attempt();

  expect([repository.head(), git("status", "--porcelain")]).toEqual([landing.commit, ""]);
});

test("a merge that was killed before the branch moved is finished", async () => {
  repository.write(AFTER);
  git("add", "--all");

  await attempt();

  expect([repository.head(), git("status", "--porcelain")]).toEqual([landing.commit, ""]);
});

/** Kills git as it is about to write edited.txt, and leaves that file as given. */
async function killAmongFiles(edited) {
  repository.write({ ".git/info/attributes": "edited.txt filter=deadly\n" });
  git("config", "filter.deadly.smudge", "kill -9 $PPID");
  await expect(attempt()).rejects.toThrow("could not update the files");
  repository.write({ ".git/info/attributes": null, "edited.txt": edited });
  await expect(attempt()).rejects.toThrow(/cut short.*index\.lock/);
  rmSync(join(repository.path, ".git/index.lock"));
}

test.each(["", "tw"])("a file that its own git was killed over, and that holds %j, is finished", async (torn) => {
  await killAmongFiles(torn);

  await attempt();

  expect([repository.head(), git("status", "--porcelain")]).toEqual([landing.commit, ""]);
});

test("a file that the user has edited since such a kill is kept", async () => {
  await killAmongFiles("mine");

  await expect(attempt()).rejects.toThrow(/cut short.*work on edited\.txt is in the way/);

  expect(repository.read("edited.txt")).toBe("mine");
});

test("if the user commits something else after such a kill, what the merge left behind is named", async () => {
  await killAmongFiles("");
  repository.write({ "other.txt": "a note\n" });
  git("commit", "--quiet", "--message", "Note", "other.txt");

  const { kind, leftBehind } = await landInFolder(clone, landing, { runId: "abc", again: true });

  expect([kind, leftBehind.sort()]).toEqual(["moved", TOUCHED.toSorted()]);
});

test("a commit of the user's that took an interrupted merge's files along is named as such", async () => {
  const commit = repository.commit({ ...AFTER, "other.txt": "a note\n" });
  repository.commit({ "edited.txt": "three\n" });

  const outcome = await landInFolder(clone, landing, { runId: "abc", again: true });

  expect(outcome).toEqual({ kind: "landed", commit, takenAlong: true });
});

test("a commit that landed and was then rebased is found by its trailer, and not by a mention", async () => {
  await attempt();
  git("rebase", "--quiet", "--onto", "HEAD~2", "HEAD~1");
  const rebased = repository.head();
  repository.commit({}, "Other work\n\nHoldpoint-Run: abc\n\nHoldpoint-Run: other");
  const before = everything();

  expect(await attempt()).toEqual({ kind: "landed", commit: rebased });
  expect(differences(before, everything())).toEqual([]);
});

test("a commit that the user makes at the last moment wins, and nothing lands", async () => {
  let tip, before;
  const publish = async () => ([tip, before] = [repository.commit({ "other.txt": "later\n" }), everything()]);

  expect(await landInFolder(clone, landing, { runId: "abc", publish })).toEqual({
    kind: "moved",
    tip: repository.head(),
  });

  expect([repository.head(), differences(before, everything())]).toEqual([tip, []]);
});

test("a bare repository takes the commit", async () => {
  const bare = temporaryFolder("bare");
  git("clone", "--quiet", "--bare", ".", bare);
  const other = await Clone.open(temporaryFolder("data"), bare);
  await other.fetch(landing.base);
  git("-C", other.gitDir, "fetch", "--quiet", clone.gitDir, landing.commit);

  await landInFolder(other, landing, { runId: "abc" });

  expect(git("-C", bare, "rev-parse", "main")).toBe(landing.commit);
});
