import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { finish, write } from "../support/model-server";
import { QUICK, writing } from "../support/scripts";

const list = (first, last) => `${first}\n${"middle\n".repeat(10)}${last}\n`;

let app, repository;
beforeAll(async () => {
  app = await startHoldpoint({ files: { ...QUICK, "list.txt": list("first", "last") }, parts: cheapParts() });
  repository = app.repository;
});
beforeEach(() => app.reset());
afterAll(() => app.close());

const at = ({ id, checkpoint }) => ({ runId: id, checkpointId: checkpoint.id });
const unseen = (run) => app.api.changes.unseen.query(at(run));
async function unseenLines(run, wanted) {
  const { path, version } = run.files.find(({ path }) => path === wanted);
  const { patch } = await app.api.changes.diff.query({ runId: run.id, path, version, sinceReview: true });
  return patch.match(/^[+-]\w.*/gm);
}

test("dropping one file doesn't count as having read the others", async () => {
  const first = await app.run([
    ...writing({ "a.txt": "one\n", "b.txt": "one\n", "日本語.txt": "one\n" }),
    write("a.txt", "one\ntwo\n"),
    finish(),
  ]);
  expect(await unseen(first)).toBeNull();
  expect(atob(await app.api.changes.patch.query({ runId: first.id }))).not.toContain("\\346");
  const second = await app.answer(first, "revise", { note: "More." });

  const third = await app.settle(await app.api.changes.drop.mutate({ ...at(second), path: "b.txt" }));

  expect(await unseen(third)).toEqual({ files: [{ path: "a.txt", added: 1, removed: 0 }], left: ["b.txt"] });
  expect(await unseenLines(third, "a.txt")).toEqual(["+two"]);
});

test("after a rebase, the target's commits are not shown as the change's, and the second approval says why", async () => {
  const first = await app.run(writing({ "list.txt": list("ours", "last"), "notes.txt": "ours\n" }));
  repository.commit({ "list.txt": list("first", "theirs") });

  const second = await app.answer(first, "approve");

  expect(second.askedAgain).toBe(
    "You approved it before. main has moved since, and the change was rebased. Both edit list.txt, and nobody has approved the two together.",
  );
  expect(await unseen(second)).toEqual({ files: [], left: [] });

  repository.commit({ "notes.txt": "theirs\n" });
  app.model.play(write("notes.txt", "ours\n"), finish());
  const third = await app.answer(second, "approve");

  expect(third.askedAgain).toContain("the change conflicted with it");
  expect((await unseen(third)).files.map(({ path }) => path)).toEqual(["notes.txt"]);
  expect(await unseenLines(third, "notes.txt")).toEqual(["-theirs", "+ours"]);
});

test("a reviewed branch lands with all its words and authors, and says when it has moved or has landed", async () => {
  const review = async () =>
    app.settle(await app.api.runs.review.mutate({ projectId: app.project.id, branch: "work" }));
  const news = ({ id }) => app.api.changes.branchNews.query({ runId: id });
  repository.git("switch", "--quiet", "-C", "work");
  repository.commit({ "a.txt": "" }, "Add a\n\nWhy a.\n\nRefs: #7");
  repository.write({ "a.txt": "a\n" });
  repository.git("commit", "-am", "Fill a\n\nFixes #42\n\nRefs: #7", "--author=Other User <other@example.com>");
  repository.git("switch", "--quiet", "main");
  const waiting = await review();
  expect(await news(waiting)).toBeNull();
  const reviewed = repository.head("work");
  repository.git("branch", "-f", "work", repository.git("commit-tree", "work^{tree}", "-p", "work", "-m", "Later"));
  expect(await news(waiting)).toMatch(`work got 1 new commit after it was sent for review`);
  expect(await news(waiting)).toMatch(reviewed.slice(0, 7));

  await app.answer(waiting, "approve");

  expect(repository.git("log", "-1", "--format=%B")).toMatch(
    /^Add a\n\nWhy a.\n\n- Fill a\n\nFixes #42\n\nRefs: #7\nCo-/,
  );
  expect(repository.git("log", "-1", "--format=%(trailers:key=Co-authored-by,key=Holdpoint-Run,valueonly)")).toBe(
    `Other User <other@example.com>\n${waiting.id}\n`,
  );
  expect((await review()).stop.message).toBe("main already has all that work changes, so there is nothing to merge.");
});

test("newer work replaces its open review, and a reviewer's edits reach the checkout that it came from", async () => {
  const review = async () => app.settle(await app.api.runs.review.mutate({ projectId: app.project.id }));
  repository.write({ "list.txt": list("one", "last") });
  const first = await review();
  repository.write({ "list.txt": list("two", "last") });
  expect(await app.api.changes.branchNews.query({ runId: first.id })).toMatch(/^list.txt changed in the checkout/);

  const second = await review();

  expect(await app.settle(first)).toMatchObject({ status: "cancelled", replacedBy: second.id });
  const { branch } = await app.api.changes.takeOver.mutate({ runId: second.id });
  repository.git("stash");
  repository.git("switch", "--quiet", branch);
  repository.commit({ "list.txt": list("two", "reviewed") });
  repository.git("switch", "--quiet", "main");
  repository.git("stash", "pop");
  const handedBack = await app.settle(await app.api.changes.handBack.mutate({ runId: second.id }));

  expect((await app.answer(handedBack, "approve")).checkout).toBe("Your checkout is clean.");
  expect(repository.read("list.txt")).toBe(list("two", "reviewed"));
});
