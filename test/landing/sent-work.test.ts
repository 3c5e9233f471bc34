import { cpSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { WritingMark } from "../../server/landing/interrupted-merge";
import { landCommit } from "../../server/landing/land";
import { rebaseChange } from "../../server/landing/rebase";
import { commitAsUser } from "../../server/landing/user-commit";
import { Clone } from "../../server/repository/clone";
import { describeCheckout } from "../../server/repository/reviewed-checkout";
import { temporaryFolder } from "../support/machine";
import { createRepository } from "../support/repository";

const list = (first, last = "last") => `${first}\n${"middle\n".repeat(5)}${last}\n`;
const START = { ".gitignore": ".env\n", "list.txt": list("first"), "old.txt": "old\n", "other.txt": "other\n" };
const WORK = { "list.txt": list("sent"), "old.txt": null, "new.txt": "new\n" };
const CLEAN = "Your checkout is clean.";

let repository, git, write, clone, copy;
beforeAll(async () => {
  ({ git, write } = repository = createRepository(START));
  clone = await Clone.open(temporaryFolder("data"), repository.path);
  cpSync(repository.path, (copy = temporaryFolder("copy")), { recursive: true });
});
beforeEach(() => {
  rmSync(repository.path, { recursive: true });
  cpSync(copy, repository.path, { recursive: true });
});

const send = () => describeCheckout(clone, "main", {});
const status = () => git("status", "--porcelain").split("\n").filter(Boolean);

/** Lands what was sent on main as it is now, with a reviewer's `edits`. It gives what the run says of the checkout. */
async function land(review, { edits = {}, wasHandedBack = false, delivery = null } = {}) {
  const base = await clone.fetchTip("main");
  const sentChange = { base: git("merge-base", "main", review.checkout.head), tree: await clone.treeOf(review.commit) };
  const files = Object.entries(edits).map(([path, text]) => [
    path,
    text && { mode: "100644", bytes: Buffer.from(text) },
  ]);
  const tree = await clone.writeTree((await rebaseChange(clone, sentChange, base)).tree, new Map(files));
  const made = await commitAsUser(clone, { base, tree, message: "Go\n\nHoldpoint-Run: abc\n" }, { env: {} });
  const landing = { ...made, branch: delivery ? "holdpoint/go" : "main" };
  const sent = { ...review.checkout, branch: review.branch, commit: review.commit, wasHandedBack };
  const { checkout } = await landCommit(clone, landing, { runId: "abc", target: "main", delivery, sent });
  expect(repository.head(landing.branch)).toBe(landing.commit);
  return checkout;
}

function commitOnMain(files) {
  const other = createRepository();
  other.git("pull", "--quiet", repository.path, "main");
  other.commit(files);
  other.git("push", "--quiet", repository.path, "main");
}

describe("on the target", () => {
  test("staged, unstaged and untracked work leaves it clean, whatever was staged on the way", async () => {
    write({ "list.txt": list("a draft"), "new.txt": "new\n", ".env": "secret\n" });
    git("add", "list.txt");
    git("add", "--intent-to-add", "new.txt");
    write(WORK);

    expect(await land(await send())).toBe(CLEAN);
    expect(git("ls-tree", "--name-only", "main").split("\n")).toEqual([
      ".gitignore",
      "list.txt",
      "new.txt",
      "other.txt",
    ]);
    expect([repository.read("list.txt"), repository.read(".env")]).toEqual([list("sent"), "secret\n"]);
  });

  test("later edits stay on top, staged or not, and so does what a reviewer dropped", async () => {
    write({ ...WORK, "notes.txt": "private\n", "other.txt": "sent\n" });
    const review = await send();
    write({ "list.txt": list("first", "staged"), "added.txt": "later\n" });
    git("add", "list.txt", "added.txt");
    write({ "list.txt": list("typed", "staged"), "new.txt": null, "other.txt": "other\n" });

    expect(await land(review, { edits: { "notes.txt": null } })).toMatch(/^Still uncommitted in your checkout: added/);
    expect(status()).toEqual(["A  added.txt", "MM list.txt", " D new.txt", " M other.txt", "?? notes.txt"]);
    expect(`${git("show", ":list.txt")}\n`).toBe(list("sent", "staged"));
    expect(repository.read("list.txt")).toBe(list("typed", "staged"));
  });

  test("work that was stashed comes back with its commit, under later edits, and over no ignored file", async () => {
    write(WORK);
    const review = await send();
    git("stash", "--include-untracked");
    write({ "list.txt": list("first", "typed"), "new.txt": "mine\n", ".git/info/exclude": "new.txt\n" });

    await expect(land(review)).rejects.toThrow("Your uncommitted work on new.txt is in the way. Stash or move it");
    expect([repository.read("new.txt"), status()]).toEqual(["mine\n", [" M list.txt"]]);
    write({ "new.txt": null });
    await land(review);
    expect([repository.read("list.txt"), status()]).toEqual([list("sent", "typed"), [" M list.txt"]]);
  });

  test("a stash that leaves the untracked files is not taken for an edit", async () => {
    write(WORK);
    const review = await send();
    git("stash");
    write({ "list.txt": list("first", "typed") });

    await land(review);
    expect([repository.read("list.txt"), status()]).toEqual([list("sent", "typed"), [" M list.txt"]]);
  });

  test("a new file that was renamed since doesn't come back", async () => {
    write({ "new.txt": "new\n" });
    const review = await send();
    write({ "new.txt": null, "renamed.txt": "new\n" });

    await land(review);
    expect(status()).toEqual([" D new.txt", "?? renamed.txt"]);
  });

  test("a reviewer's own edits are merged into files that have Windows line endings", async () => {
    const crlf = (text) => text.replaceAll("\n", "\r\n");
    git("config", "core.autocrlf", "true");
    write({ "list.txt": crlf(list("sent")) });
    const review = await send();
    write({ "list.txt": crlf(list("sent", "typed")) });

    await land(review, { edits: { "list.txt": list("reviewed") }, wasHandedBack: true });
    expect([repository.read("list.txt"), status()]).toEqual([crlf(list("reviewed", "typed")), [" M list.txt"]]);
  });

  test("a file under a filter lands as git staged it", async () => {
    for (const step of ["clean", "smudge"]) git("config", `filter.rot.${step}`, "tr a-z n-za-m");
    repository.commit({ ".gitattributes": "*.secret filter=rot\n" });
    write({ "a.secret": "plain\n" });
    await expect(send()).rejects.toThrow('stage that with "git add"');
    git("add", "a.secret");

    expect(await land(await send())).toBe(CLEAN);
    expect([git("show", "main:a.secret"), repository.read("a.secret")]).toEqual(["cynva", "plain\n"]);
  });

  test("after a power cut, the files that were not written yet, or only in part, are completed", async () => {
    write(WORK);
    const review = await send();
    // The merge fetches its objects before it writes any file.
    git("hash-object", "-w", "list.txt");
    write({ "old.txt": "old\n", "list.txt": "se" });
    new WritingMark(clone, "abc").set();

    expect(await land(review)).toBe(CLEAN);
  });

  test("a delivery takes the checkout to its new branch", async () => {
    const start = repository.head();
    write(WORK);

    expect(await land(await send(), { delivery: { extend: false, remote: null } })).toBe(
      `Your checkout has switched to holdpoint/go. ${CLEAN}`,
    );
    expect(repository.head("main")).toBe(start);
  });
});

describe("on another branch", () => {
  let own;
  beforeEach(() => {
    git("switch", "--quiet", "--create", "feature");
    own = repository.commit({ "own.txt": "own\n" }, "Add own");
    write(WORK);
  });

  test("the commit is merged back with the target's news, and the next review has only later work", async () => {
    const review = await send();
    commitOnMain({ "other.txt": "theirs\n", "list.txt": list("first", "theirs") });
    write({ "list.txt": list("typed") });

    expect(await land(review)).toBe(
      "That commit was merged back into feature. Still uncommitted in your checkout: list.txt.",
    );
    expect(git("log", "-1", "--format=%P %T")).toBe(
      `${own} ${repository.head("main")} ${repository.head("main^{tree}")}`,
    );
    expect([repository.read("list.txt"), status()]).toEqual([list("typed", "theirs"), [" M list.txt"]]);
    expect([review.message, (await send()).message]).toEqual(["Add own", "Update list.txt"]);
  });

  test("later commits stay committed, and what was dropped is left uncommitted", async () => {
    const review = await send();
    write({ "list.txt": list("committed"), "later.txt": "later\n" });
    git("add", "list.txt", "later.txt");
    git("commit", "--message", "Go on");

    await land(review, { edits: { "own.txt": null } });
    expect(git("diff", "--name-status", "main", "feature")).toBe("A\tlater.txt\nM\tlist.txt");
    expect([repository.read("list.txt"), status()]).toEqual([list("committed"), ["?? own.txt"]]);
  });

  test("later edits that conflict with the target's news leave the checkout as it is", async () => {
    const review = await send();
    commitOnMain({ "other.txt": "theirs\n" });
    write({ "other.txt": "typed\n" });
    const before = status();

    expect(await land(review)).toMatch(/^Your checkout could not follow. Your later work on other.txt conflicts/);
    expect([repository.head(), repository.read("other.txt"), status()]).toEqual([own, "typed\n", before]);
  });

  test("a branch that was reset meanwhile doesn't take the landed work back", async () => {
    const review = await send();
    git("clean", "--force");
    git("reset", "--hard", "main");

    expect(await land(review)).toBe(`feature has moved up to that commit. ${CLEAN}`);
  });

  test("a checkout that took the work along to the target gets the rest of it", async () => {
    const review = await send();
    git("switch", "--quiet", "main");

    expect(await land(review)).toBe(CLEAN);
  });

  test("a checkout that has gone on to other work is left alone", async () => {
    const review = await send();
    const done = repository.commit();
    git("switch", "--quiet", "--create", "next", "main");

    expect(await land(review)).toBe("Your checkout is on next, and was left as it is.");
    expect([repository.head("feature"), existsSync(join(repository.path, "new.txt"))]).toEqual([done, false]);
  });

  test("nothing is sent for a target that is out of date, in the middle of a merge, or if there is no change", async () => {
    git("remote", "add", "origin", repository.path);
    git("update-ref", "refs/remotes/origin/main", own);
    git("branch", "--set-upstream-to=origin/main", "main");
    await expect(send()).rejects.toThrow("main is behind origin/main");
    writeFileSync(join(repository.path, ".git/MERGE_HEAD"), own);
    await expect(send()).rejects.toThrow("A merge is under way");
    git("reset", "--hard", "main");
    git("clean", "--force");
    await expect(send()).rejects.toThrow("There is nothing to review");
  });
});
