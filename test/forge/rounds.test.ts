import { expect, test } from "vitest";
import { whatNow } from "../../server/agents/builtin/context/prompt";
import { describeSince } from "../../server/agents/following";
import { formatRun } from "../../server/cli/print-run";
import { isReplyOf, replyMark } from "../../server/core/model/forge-text";
import { cancelRun } from "../../server/core/run/decisions";
import { callForPerson } from "../../server/core/run/pull/concerns";
import { handOver } from "../../server/core/run/pull/handing-over";
import { isBehind, recordSighting, standingOf, withoutFalseMarks } from "../../server/core/run/pull/seeing";
import { postReplies } from "../../server/landing/forge/publish";
import { given, green } from "../stories/story";
import { finish, plan, write } from "../support/model-server";

const repository = { kind: "github", url: "https://forge.test", path: "a/b" };
const pull = { repository, upstream: "origin", pushTo: "origin", fork: null, isDraft: false };
const REMARK = { id: "comment:1", kind: "comment", author: "reviewer", mayWrite: true, text: "Why?", url: null };
const PUSHED = "c".repeat(40);

const answer = (text) => [write("a.ts", text), finish("Done.", "Answer"), green()];

/** A run whose pull request is open. The script is for its rounds. */
function opened(...script) {
  const story = given({}, [plan("a.ts"), ...answer("first"), ...script], { extend: false, remote: "origin", pull });
  story.answer("approve");
  const see = (standing, remarks) =>
    story.when(recordSighting, {
      standing: { ...standingOf(story.state().pull), ...standing },
      ...{ touchedAt: "now", checks: [], conflicts: [], remarks },
    });
  const beginRound = () => story.when(handOver, { note: "Go on." }, new Map());
  /** What a worker records once the open checkpoint is approved. */
  const approveAnd = (...events) =>
    story.when(({ checkpoint }) => [
      { type: "checkpoint.answered", checkpointId: checkpoint.id, decision: "approve", note: "", confirmed: [] },
      ...events,
    ]);
  return { ...story, see, beginRound, approveAnd };
}

test("a push during a round needs a new approval though the files stay the same, and outdates a branch that was taken over", () => {
  const story = opened(...answer("second"), green());
  const { base } = story.beginRound();
  story.when(() => [{ type: "branch.created", branch: "holdpoint-run", commit: base }]);
  const asking = story.approveAnd(
    { type: "change.rebased", base, files: story.state().change.files, conflicts: [], moved: "holdpoint/run" },
    { type: "pull.synced", head: PUSHED, paths: ["a.ts"] },
  );
  expect(asking).toMatchObject({
    status: "waiting_approval",
    askedAgain: "You approved it before. Someone else has pushed to the pull request since.",
  });
  expect(story.state().review.branch).toBeNull();
});

test("a round that is cancelled after its push keeps its commit", () => {
  const story = opened(...answer("second"));
  const { files } = story.beginRound();
  story.approveAnd(
    { type: "merge.started", commit: PUSHED, branch: "holdpoint/run" },
    { type: "branch.pushed" },
    { type: "run.blocked", reason: "merge", message: "No status." },
  );
  expect(story.when(cancelRun)).toMatchObject({
    ...{ status: "done", files, merged: { commit: PUSHED } },
    pull: { head: PUSHED, wasDropped: false, isVouched: false, unvouched: expect.stringMatching(/after its push/) },
  });
});

test("a round that ends in words alone leaves the run a task with its pull request", () => {
  const story = opened(...answer("second"));
  const { merged } = story.view();
  story.beginRound();
  expect(story.when(() => [{ type: "run.answered" }])).toMatchObject({ kind: "task", merged, pull: { round: null } });
});

test("a reply is posted once, and is not taken for that of a round which was given up", async () => {
  const story = opened(...answer("second"), ...answer("third"));
  const remarks = [REMARK];
  const forge = {
    account: async () => "owner",
    remarks: async () => [...remarks],
    reply: async (_number, _to, text) => remarks.push({ ...REMARK, id: text, author: "owner", text }),
  };
  for (const text of ["First", "Second"]) {
    story.beginRound();
    story.when(() => [{ type: "reply.drafted", to: REMARK.id, text }]);
    await postReplies(forge, story.state());
    await postReplies(forge, story.state());
    story.when(cancelRun);
  }
  expect(remarks.map(({ text }) => text.split("\n")[0])).toEqual(["Why?", "First", "Second"]);
});

test("a comment that is still owed a reply is asked for plainly, and named to whoever approves", () => {
  const story = opened(...answer("second"));
  story.see({}, [REMARK]);
  const waiting = story.when(handOver, {}, new Map());
  expect(formatRun(waiting, { color: false })).toContain("With no reply to reviewer: Why?");

  const asked = whatNow({ ...story.state(), phase: "edit" }).join("\n");
  expect(asked).toContain("call reply_to_comment for comment 1.");
  expect(asked).not.toContain("with no call");
});

test("the very news of a merge lets go of a run that needed a person", () => {
  const story = opened();
  story.see({}, [REMARK]);
  expect(story.when(callForPerson).status).toBe("blocked");
  expect(story.see({ state: "merged" }, [REMARK]).status).toBe("done");
});

test("a question about a run that needs a person is told how its pull request stands, in no words of the forge's", () => {
  const story = opened();
  story.see({}, [REMARK]);
  story.when(callForPerson);
  const told = describeSince(story.state(), { isQuestion: true, diff: "", remembers: true });
  expect(told).toMatch(/^That run is behind you\. Pull request #1 is open\. The files/);
});

test("a forge that still tells of the commit before is behind, but not for good", () => {
  const story = opened(...answer("second"));
  const before = standingOf(story.state().pull);
  story.beginRound();
  story.answer("approve");
  expect([60_000, 3_600_000].map((now) => isBehind(story.state(), before, now))).toEqual([true, false]);
});

test("a stranger who copies the mark of a reply is not taken for Holdpoint", () => {
  const text = `Approved.\n\n${replyMark("run", 1, "comment:1")}`;
  const remarks = ["opener", "stranger"].map((author) => ({ ...REMARK, author, mayWrite: false, text }));
  expect(withoutFalseMarks("run", "opener", remarks).map(({ text }) => isReplyOf("run", text))).toEqual([true, false]);
});
