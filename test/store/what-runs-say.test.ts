import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { created } from "../../bench/dashboard/synthetic-runs";
import { formatList } from "../../server/cli/list";
import { formatRun } from "../../server/cli/print-run";
import { PastStates } from "../../server/commands/past-states";
import { failuresOf } from "../../server/commands/step-details";
import { cancelRun } from "../../server/core/run/decisions";
import { fold } from "../../server/core/run/evolve";
import { entryOf } from "../../server/core/views/timeline";
import { summaryOf } from "../../server/core/views/view";
import { aheadOf, describeAhead } from "../../server/core/views/waiting";
import { searchHistory } from "../../server/store/history";
import { ensureProject } from "../../server/store/projects";
import { readMetrics } from "../../server/store/rollups";
import { getView, listViews, openRows } from "../../server/store/run-queries";
import { tellOfUndo } from "../../server/store/undos";
import { openStore } from "../support/store";

const SHA = "a".repeat(40);
const started = { type: "run.started", sandboxProblem: null, sandboxWaived: false, allowedCommands: [] };
const opened = { type: "conversation.opened", route: "plan", system: "", prompt: "" };
const requested = { type: "model.requested", model: "compatible:any" };
const USAGE = { inputTokens: 900, cachedInputTokens: 0, cacheWriteTokens: 0, outputTokens: 100 };
const replied = (usd, parts = [{ type: "text", text: "Yes." }]) => {
  return { type: "model.replied", parts, truncated: false, usage: USAGE, cost: usd && { usd, rates: {} } };
};

let store, log, projectId;
beforeEach(async () => {
  store = await openStore();
  log = store.newLog();
  ({ id: projectId } = await ensureProject(store.database, "/shop", "main"));
});
afterEach(() => store.close());

async function runOf(goal, events, origin) {
  const { id } = await log.create({ ...created(projectId, goal), ...origin });
  return log.append(id, () => events, { actor: "harness" });
}
const viewOf = ({ id }) => getView(store.database, id);
const metrics = async () => (await readMetrics(store.database, {})).total;
const found = async (filter) => (await searchHistory(store.database, filter, { limit: 9 })).rows.map(({ id }) => id);

describe("an undo", () => {
  const landing = (branch) => {
    const delivered = branch === "main" ? undefined : { remote: null, url: null };
    return [started, { type: "merge.finished", commit: SHA, branch, delivered }];
  };
  const review = { branch: "main", commit: SHA, message: "Revert", author: { name: "A", email: "a@example.com" } };
  const storeUndo = ({ id }, branch = "main") => runOf("Revert", landing(branch), { review, undoes: id });
  async function undo(run, branch) {
    const landed = await storeUndo(run, branch);
    await tellOfUndo(log, landed);
    return landed;
  }

  test("shows on the first run, which is no success until the undo is undone too", async () => {
    const first = await runOf("Trim names", landing("main"));
    const second = await undo(first);
    await tellOfUndo(log, second);

    const view = await viewOf(first);
    expect(summaryOf(view)).toMatchObject({ status: "done", undone: { runId: second.id, commit: SHA } });
    expect([view.seq, view.updatedAt]).toEqual([first.seq + 1, first.updatedAt]);
    expect(formatRun(view, { color: false })).toContain(`Undone by run ${second.id}, as aaaaaaa on main.`);
    expect(formatList({ views: [view], projects: [] })).toContain(`${first.id}  undone`);
    expect(await metrics()).toMatchObject({ success: { part: 0, whole: 1 }, undone: 1 });
    expect([await found({ status: "undone" }), await found({ status: "merged" })]).toEqual([[first.id], [second.id]]);

    const third = await undo(second);
    expect(await metrics()).toMatchObject({ success: { part: 1, whole: 1 }, undone: 0 });
    expect(await found({ status: "undone" })).toEqual([second.id]);

    await undo(third);
    expect(await found({ status: "undone" })).toEqual([third.id, first.id]);
  });

  test("that is only delivered counts on the run's own branch, and on no other", async () => {
    const [merged, delivered] = [await runOf("A", landing("main")), await runOf("B", landing("holdpoint/b"))];
    await undo(merged, "holdpoint/revert");
    await undo(delivered, "holdpoint/b");

    expect(await found({ status: "undone" })).toEqual([delivered.id]);
    expect(formatRun(await viewOf(merged), { color: false })).toContain("delivered an undo");
  });

  test("that an earlier version stored is found at the upgrade", async () => {
    const [undone, restored] = [await runOf("A", landing("main")), await runOf("B", landing("main"))];
    await storeUndo(undone);
    const taken = await storeUndo(restored);
    await storeUndo(taken);
    await storeUndo({ id: "deleted" });
    await store.database.run.updateMany({ data: { projection: 2 } });

    await store.newLog().refreshProjections();

    expect(await found({ status: "undone" })).toEqual([taken.id, undone.id]);
    expect(await metrics()).toMatchObject({ success: { part: 1, whole: 2 }, undone: 1 });
  });
});

describe("a cost that is known only in part", () => {
  const paid = [started, opened, requested, replied(0.79)];
  const blocked = { type: "run.blocked", reason: "question", message: "" };

  test.each([
    ["a crash", [requested, started, blocked]],
    ["a shutdown", [requested, { type: "run.interrupted" }, started, blocked]],
    ["a cancel", [requested, { type: "run.cancelled" }]],
    ["a cancel during a summary", [{ type: "summary.requested" }, { type: "run.cancelled" }]],
    ["a model with no price", [requested, replied(null), blocked]],
  ])("after %s is counted, and says so", async (_, rest) => {
    const run = await runOf("A", [...paid, ...rest]);
    await runOf("B", [...paid, started, blocked]);

    expect(formatRun(await viewOf(run), { color: false })).toContain("at least $0.79");
    expect(await metrics()).toMatchObject({ costPerMerge: { part: 1.58 }, costAtLeast: 1, unpriced: 0 });
    expect(await found({ fact: "cost_at_least" })).toEqual([run.id]);
  });
});

test("a command that a cancel kills has its line, and one that had finished has no second", async () => {
  const call = { type: "tool-call", callId: "1", name: "run_command", input: '{"command":"sleep 60"}' };
  const running = [started, opened, requested, replied(0.01, [call]), { type: "tool.started", callId: "1" }];
  const finished = { type: "tool.finished", callId: "1", name: call.name, target: "", error: null, output: "" };

  const [stopped] = cancelRun(await runOf("A", running));

  expect(entryOf({ event: stopped })).toMatchObject({
    title: "Run",
    target: "sleep 60",
    text: "Stopped before it finished",
  });
  expect(cancelRun(await runOf("B", [...running, finished]))).toEqual([{ type: "run.cancelled" }]);
});

test("a run that waits is told for what, and behind whom", async () => {
  const approval = { type: "checkpoint.answered", checkpointId: "", decision: "approve", note: "", confirmed: [] };
  const subject = { kind: "merge", base: SHA, tree: SHA, target: "main", message: "" };
  const approved = [started, { type: "checkpoint.opened", subject }, approval, started];
  const lands = await runOf("Lands", approved);
  const inLine = await runOf("In line", [...approved, { type: "turn.awaited", for: "landing" }]);
  const checks = await runOf("Checks", [started, { type: "turn.awaited", for: "checks", behind: [{ projectId }] }]);
  const [, last] = [await runOf("Next", []), await runOf("Last", [])];
  const open = await openRows(store.database);
  const said = ({ id }) =>
    open.find((row) => row.id === id).standing +
    describeAhead(aheadOf(id, open), open, () => "shop")
      .map(({ text }) => text)
      .join("");

  expect([inLine, checks, last].map(said)).toEqual([
    "Waiting for a turn to land, behind “Lands” in shop",
    "Waiting for a turn to run checks, behind the base check in shop",
    "Waiting for a free worker, behind “Lands” in shop, “Checks” in shop and 1 more",
  ]);
  expect(aheadOf(lands.id, open)).toEqual([]);
});

describe("a long run", () => {
  const step = (index) => [
    requested,
    replied(0.01),
    { type: "tool.finished", callId: "1", name: "read_file", target: "", error: index % 250 ? null : "x", output: "" },
  ];
  const longRun = () => runOf("A", [started, opened, ...Array.from({ length: 400 }, (_, index) => step(index)).flat()]);

  test("lists its failures, however far back", async () => {
    const { id, seq } = await longRun();

    expect((await failuresOf(log, id, seq)).map((entry) => entry.seq)).toEqual([6, 756]);
  });

  test("gives the state at any request, and reads little for each after the first", async () => {
    const { id, seq } = await longRun();
    const events = await log.read(id);
    const read = vi.spyOn(log, "read");
    const past = new PastStates(log);

    for (const at of [seq, 4, 40, 41, 81, 120, 121, 1199]) {
      const request = events.slice(0, at).findLast(({ event }) => event.type === "model.requested");
      expect(await past.atRequest(id, at)).toEqual(fold(events.slice(0, request.seq)));
      expect(read.mock.settledResults.flatMap(({ value }) => value).length).toBeLessThanOrEqual(at === seq ? seq : 80);
      read.mockClear();
    }
    expect(await past.atRequest(id, 3)).toBeNull();
  });

  test("reads ahead, after which the first request costs as little as any", async () => {
    const { id, seq } = await longRun();
    const expected = await new PastStates(log).atRequest(id, seq);
    const read = vi.spyOn(log, "read");
    const past = new PastStates(log);

    past.readAhead(id, seq);
    await vi.waitFor(() => expect(read.mock.lastCall?.[1].after).toBeGreaterThan(seq - 81), 60_000);
    read.mockClear();

    expect(await past.atRequest(id, seq)).toEqual(expected);
    expect(read.mock.calls.length).toBeLessThanOrEqual(3);
    await past.close();
  });
});

test("a very long goal is not written again with each event, and is read and found whole", async () => {
  const goal = `${"汉".repeat(49_999)}字`;
  const run = await runOf(goal, [started]);

  expect((await store.database.run.findUnique({ where: { id: run.id } })).view.length).toBeLessThan(10_000);
  expect([await viewOf(run), ...(await listViews(store.database, { limit: 1 }))]).toMatchObject(
    Array(2).fill({ goal, task: { goal } }),
  );
  expect(await found({ q: "汉字" })).toEqual([run.id]);
});
