import { describe, expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../../server/core/model/task";
import { checkAgain, whyCheckAgain } from "../../server/core/run/checking";
import { needsApproval } from "../../server/core/run/command-approval";
import { proposedMessage } from "../../server/core/run/commit-message";
import { evolve, fold } from "../../server/core/run/evolve";
import { mayMergeUnasked } from "../../server/core/run/merge-policy";
import { nextStep } from "../../server/core/run/next-step";
import { chooseSide, settle } from "../../server/core/run/settling";
import { replaceChange } from "../../server/core/run/steering";
import { viewOf } from "../../server/core/views/view";
import { PROFILE } from "./simulation";

const [OLD, NEW, NEWER, TREE] = ["1", "2", "3", "4"].map((digit) => digit.repeat(40));
const TASK = { goal: "Remove legacy.ts", done: { kind: "refactor" }, target: "main", limits: DEFAULT_LIMITS };
const file = (path, digit, mode = "100644") => ({
  ...{ path, added: 1, removed: 0 },
  content: digit ? { mode, blob: digit.repeat(64) } : null,
});
const [HELPER, DELETION] = [file("helper.ts", "a"), file("legacy.ts", null)];

/** Each step is an event, or a function that gives the events to follow. */
function given(...history) {
  const place = { runId: "run", at: 0, actor: "person", cause: null };
  const created = { type: "run.created", projectId: "p", taskId: "t", task: TASK, review: null };
  const add = (run, event) =>
    typeof event === "function" ? event(run).reduce(add, run) : evolve(run, { ...place, seq: run.seq + 1, event });
  return history.flat().reduce(add, fold([{ ...place, seq: 1, event: created }]));
}

const started = { type: "run.started", sandboxProblem: null, sandboxWaived: false, allowedCommands: [] };
const prepared = (base) => ({ type: "workspace.prepared", base, profile: PROFILE });
const entered = (phase) => ({ type: "phase.entered", phase, reason: "" });
const changed = (...files) => ({ type: "files.changed", changed: files, restored: [] });
const goOn = (run) => nextStep(run).events;
const green = (base) => [
  { type: "gate.started", base, tree: TREE },
  {
    type: "gate.finished",
    verdict: {
      passed: true,
      base,
      tree: TREE,
      checks: [],
      findings: [],
      typeErrors: { introduced: [] },
      tests: { failed: [] },
    },
    failure: null,
  },
];
const finished = (summary, subject) => [
  { type: "conversation.opened", route: "fix", system: "", prompt: "" },
  { type: "edit.finished", summary, subject },
  entered("verify"),
];
const approved = (message) => ({ type: "checkpoint.answered", decision: "approve", message });
const CHECKING = [started, prepared(OLD), entered("edit"), changed(HELPER, DELETION), ...finished("Deleted it.")];
const waiting = [...CHECKING, ...green(OLD), goOn, goOn];
const APPROVED = [...waiting, approved(), started];

const rebased = (base, files, ...details) => [
  { type: "change.rebased", base, files, conflicts: details.flatMap(({ paths }) => paths), details },
  prepared(base),
];
const EDITED_MEANWHILE = { kind: "change_deleted", paths: ["legacy.ts"], own: [DELETION] };
const CONFLICT = rebased(NEW, [HELPER], EDITED_MEANWHILE);
const BACK_TO_AGENT = {
  events: [{ phase: "edit", reason: expect.stringContaining("deletes legacy.ts, which main has changed since") }],
};
const keep =
  (side, path = "legacy.ts") =>
  (run) =>
    chooseSide(run, path, side);
const checked =
  (...marked) =>
  (run) => (expect(nextStep(run).kind).toBe("checkConflicts"), settle(run, marked));

describe("a conflict", () => {
  test.each([
    ["after an approval", [...APPROVED, ...CONFLICT]],
    ["that leaves the change empty", [...APPROVED, ...rebased(NEW, [], EDITED_MEANWHILE)]],
    ["during verify", [...CHECKING, ...CONFLICT]],
    ["followed by a clean rebase", [...APPROVED, ...CONFLICT, ...rebased(NEWER, [HELPER])]],
    ["followed by a restart", [...APPROVED, ...CONFLICT, started]],
    ["followed by a change of the checks", [...APPROVED, ...CONFLICT, ...checkAgain(""), prepared(NEW)]],
    ["that the agent leaves as it is", [...APPROVED, ...CONFLICT, goOn, changed(file("b.ts", "b")), ...finished("")]],
    ["that a verdict was somehow recorded over", [...CHECKING, ...CONFLICT, ...green(NEW)]],
  ])("%s goes to the agent, and is not green", (_, history) => {
    const run = given(history);

    expect(nextStep(run)).toMatchObject(BACK_TO_AGENT);
    expect(viewOf(run)).toMatchObject({ gated: false, conflicts: [{ outcome: null }] });
  });

  test("that is settled for the change is gated, and needs a new approval", () => {
    const history = [
      APPROVED,
      CONFLICT,
      goOn,
      keep("change"),
      finished("Deleted it again.", "Remove legacy.ts"),
      checked(),
    ];
    const run = given(...history, green(NEW), goOn);

    expect(nextStep(given(...history))).toEqual({ kind: "runGate" });
    expect(run.change.files).toEqual([HELPER, DELETION]);
    expect(goOn(run)).toMatchObject([{ subject: { kind: "merge", message: "Remove legacy.ts\n\nDeleted it again." } }]);
  });

  test("that is settled for the target leaves no claim in the message, and the page says what was given up", () => {
    const run = given(APPROVED, CONFLICT, goOn, keep("target"), finished("Add a helper\n\nIt is small."), checked());

    expect(proposedMessage(run)).toBe(
      "Add a helper\n\nAfter a conflict with main, this commit leaves legacy.ts as on main.\n\nIt is small.",
    );
    expect(viewOf(run).conflicts).toMatchObject([{ outcome: "Now the change leaves legacy.ts as on main." }]);
  });

  test("that has been settled is for a person to see, even if the task may merge by itself", () => {
    const mayMerge = (run) => mayMergeUnasked({ ...run, task: { ...run.task, yes: true } }, { findings: [] });

    expect(mayMerge(given(CHECKING))).toBe(true);
    expect(mayMerge(given(CHECKING, CONFLICT, goOn, keep("change"), finished(""), checked()))).toBe(false);
  });

  test("corrects a message that a person wrote before it, and not one that they write afterwards", () => {
    const before = [waiting, approved("Tidy up\n\nSigned-off-by: A <a@b.c>"), started, CONFLICT, goOn];
    const history = [...before, changed(file("legacy.ts", "c")), finished("Trimmed it."), checked()];

    expect(proposedMessage(given(...history))).toMatch(/^Tidy up\n\n.*no longer deletes legacy.ts.\n\nSigned-off-by/);
    expect(proposedMessage(given(...history, green(NEW), goOn, goOn, approved("Trim it")))).toBe("Trim it");
  });

  test("that takes all of the change ends the run, without saying that the target has it", () => {
    const run = given(APPROVED, rebased(NEW, [], EDITED_MEANWHILE), goOn, keep("target"), finished(""), checked());

    expect(goOn(run)).toMatchObject([{ type: "run.failed", message: expect.stringContaining("nothing is left") }]);
    expect(goOn(given(APPROVED, rebased(NEW, [])))).toMatchObject([{ message: "main already has this change." }]);
  });

  test("stays open while a marker or a file that was set aside is left, whoever has edited", () => {
    const lines = { kind: "lines", paths: ["helper.ts"], own: [HELPER] };
    const clash = { kind: "file_folder", paths: ["docs"], aside: "docs~change", own: [] };
    const conflicted = [
      APPROVED,
      rebased(NEW, [file("docs~change/a", "d"), file("helper.ts", "b")], lines, clash),
      goOn,
    ];
    const files = [file("docs~change/a", "e"), file("helper.ts", "c")];
    const handBack = (run) => replaceChange(run, { by: "hand_back", files, told: "", reason: "" });

    for (const edits of [
      [changed(...files), ...finished("")],
      [handBack, started],
    ]) {
      expect(given(...conflicted, edits, checked("helper.ts")).gate.conflicts).toHaveLength(2);
      expect(given(...conflicted, edits, checked())).toMatchObject({ phase: "edit", gate: { conflicts: [clash] } });
    }
  });

  test("of modes is not settled by an edit of the lines, and choosing a mode keeps those", () => {
    const mode = { kind: "mode", paths: ["run"], own: [file("run", "a", "100755")] };
    const history = [APPROVED, rebased(NEW, [file("run", "b")], mode), goOn, changed(file("run", "c"))];

    expect(given(...history).gate.conflicts).toMatchObject([{ answer: null }]);
    expect(given(...history, keep("change", "run")).change.files).toEqual([file("run", "c", "100755")]);
  });

  test("in a log that has only its paths is open until answered, and one that went on to the gate goes on", () => {
    const old = [
      APPROVED,
      { type: "change.rebased", base: NEW, files: [HELPER], conflicts: ["helper.ts"] },
      prepared(NEW),
    ];

    expect(goOn(given(...old))).toMatchObject([{ phase: "edit" }]);
    expect(goOn(given(...old, goOn, finished(""), green(NEW)))).toMatchObject([{ phase: "commit" }]);
  });
});

describe("a verdict", () => {
  const why = (change, mcpChecks) =>
    whyCheckAgain({ profile: PROFILE }, { profile: { ...PROFILE, ...change }, mcpChecks });

  test.each([
    [{ test: "vitest" }, "the test command"],
    [{ typecheck: null }, "the type check"],
    [{ checks: { lint: "eslint" } }, "the check lint"],
    [{ network: true }, "the tests' network"],
    [{ fieldOfTomorrow: ["e2e"] }, "the setting fieldOfTomorrow"],
    [{}, "the check mcp:scan", { scan: "digest" }],
  ])("doesn't hold after %j, and names %s", (change, words, mcpChecks) => {
    expect(why(change, mcpChecks)).toBe(`How this project is checked has changed: ${words}.`);
  });

  test("holds after a change that checks nothing differently", () => {
    const packageManager = Object.fromEntries(Object.entries(PROFILE.packageManager).reverse());

    expect(why({ format: "prettier", network: false, setUp: [], copy: undefined, packageManager }, {})).toBeNull();
  });

  test("is made again after a change of the checks, even once the merge has begun, under the same approval", () => {
    const history = [APPROVED, { type: "merge.started" }, checkAgain("It changed.")];

    expect(nextStep(given(...history))).toEqual({ kind: "prepare" });
    expect(nextStep(given(...history, prepared(OLD)))).toEqual({ kind: "runGate" });
    const run = given(...history, prepared(OLD), green(OLD), goOn);
    expect([nextStep(run), viewOf(run).checkedAgain]).toEqual([{ kind: "merge" }, "It changed."]);
  });
});

describe("a crash", () => {
  const [awaited, taken] = [{ type: "turn.awaited" }, { type: "turn.taken" }];
  const lost = { type: "run.requeued", reason: "worker_lost" };
  const thrice = (...events) => [...events, ...events, ...events];

  test("doesn't count against a run that waits for its turn", () => {
    expect(nextStep(given(APPROVED, thrice(awaited, started)))).toEqual({ kind: "merge" });
    expect(nextStep(given(CHECKING, thrice(awaited, lost, started)))).toEqual({ kind: "runGate" });
  });

  test("during an approved command uses up the approval, and one before it doesn't", () => {
    const call = { callId: "one" };
    const question = { type: "checkpoint.opened", subject: { kind: "command", ...call, command: "deploy" } };
    const allowed = [started, prepared(OLD), entered("edit"), question, approved(), started];
    const asks = (run) => needsApproval({ ...run, task: { ...TASK, reviewCommands: true } }, call, "deploy");

    expect(asks(given(allowed, started))).toBe(false);
    expect(asks(given(allowed, { type: "tool.started", ...call }, started))).toBe(true);
  });

  test("counts once its turn has come, however often it waited in between", () => {
    expect(goOn(given(APPROVED, thrice(awaited, taken, started)))).toMatchObject([{ reason: "crash" }]);
  });
});
