import { expect, test } from "vitest";
import { askForTests, evidenceOf } from "../../server/core/model/evidence";
import { strictest } from "../../server/core/model/policy";
import { dueErrands, standingOf, startErrand } from "../../server/core/run/errands";
import { withdrawnApprovals } from "../../server/core/run/powers";
import { finish } from "../support/model-server";
import { TWO } from "../support/scripts";
import { gathered, given, green } from "./story";

const SURVIVOR = { file: "a", line: 1, change: "`>=` in place of `>`" };
const UNMEASURED = { file: "b", lines: [1, 2], why: "mocha gives no coverage." };

test("by default nothing waits for the evidence, and it is due once the checkpoint is open", () => {
  const run = given({}, [...TWO, green()]);

  expect(run.view()).toMatchObject({ verdict: { evidence: null }, errands: { evidence: { state: "waiting" } } });
  expect(given({ yes: true }, [...TWO, green()]).view().status).toBe("done");
});

test("evidence belongs to one verdict, and stays as far as it got when the review ends", () => {
  const run = given({}, [...TWO, green(), finish(), green()]);
  const begin = (state) => [
    ...startErrand(state, "evidence"),
    { type: "evidence.measured", ...gathered({ tests: 0, untried: 3 }).evidence },
  ];
  expect(run.when(begin)).toMatchObject({
    verdict: { evidence: { unrun: [{ line: 1 }] } },
    errands: { evidence: { state: "working" } },
  });

  expect(run.answer("revise", { note: "Again" })).toMatchObject({
    verdict: { evidence: null },
    errands: { evidence: { state: "waiting" } },
  });
  run.when(begin);
  expect(run.answer("approve")).toMatchObject({
    verdict: { evidence: { mutants: { untried: 3 } } },
    errands: { evidence: { state: "stopped" } },
  });
  expect(dueErrands(run.state())).toEqual([]);
});

test("an errand is shown as stopped while the run goes on past its review", () => {
  const run = given({}, [...TWO, green()]);
  run.when(startErrand, "evidence");
  const { seq, worker } = run.state();
  const merging = { ...run.state(), status: "working", checkpoint: null };

  expect(standingOf({ ...merging, worker: { ...worker, seq: seq + 2 } }, "evidence")).toEqual({ state: "stopped" });
  expect(standingOf(merging, "evidence")).toEqual({ state: "working" });
});

test("an errand that is cut short again and again gives up", () => {
  const run = given({}, [...TWO, green()]);
  const states = Array.from({ length: 6 }, () => run.when(startErrand, "evidence").errands.evidence.state);

  expect(states).toEqual([...Array(5).fill("working"), "failed"]);
  expect(dueErrands(run.state())).toEqual([]);
});

test("`toAgent` gives the agent the gaps once, and a person whatever is left", () => {
  const policy = { evidence: { toAgent: true } };
  const run = given(policy, [...TWO, green(), gathered({ survived: [SURVIVOR] }), finish(), green()]);

  expect(run.view()).toMatchObject({ attempts: 2, checkpoint: { kind: "merge" } });
  expect(run.state().work.notes).toEqual([
    expect.stringContaining("a:1 With `>=` in place of `>`, every test still passes."),
  ]);
  expect(given(policy, [...TWO, green(), gathered()]).view()).toMatchObject({
    attempts: 1,
    errands: { evidence: { state: "finished" } },
  });
  expect(given({ ...policy, limits: { maxAttempts: 1 } }, [...TWO, green()]).view().checkpoint.kind).toBe("merge");
});

test.each([
  [{ tests: 0 }, "1 changed line that no test runs"],
  [{ survived: [SURVIVOR] }, "1 fault that no test notices"],
  [{ untried: 2 }, "2 faults left untried"],
  [{ unmeasured: [UNMEASURED] }, "2 lines not measured"],
])("`required` keeps a change with %j from merging by itself, but not a person from merging it", (found, why) => {
  const run = given({ yes: true, evidence: { required: true } }, [...TWO, green(), gathered(found)]);

  expect(run.view().askedAgain).toContain(why);
  expect(run.answer("approve").status).toBe("done");
});

test("`required` lets full evidence merge by itself, and delays no review", () => {
  const evidence = { required: true };

  expect(given({ yes: true, evidence }, [...TWO, green(), gathered()]).view().status).toBe("done");
  expect(given({ evidence }, [...TWO, green()]).view()).toMatchObject({
    checkpoint: { kind: "merge" },
    askedAgain: undefined,
  });
});

test("a project that comes to require evidence takes `yes` from its open runs", () => {
  const open = { ...given({}, [...TWO, green()]).state() };
  const powers = { policy: strictest({ evidence: { required: true } }, {}), settings: {} };
  const withdrawn = (task) =>
    withdrawnApprovals({ ...open, task: { ...open.task, ...task } }, powers).map(({ power }) => power);

  expect([withdrawn({ yes: true }), withdrawn({ yes: true, evidence: { required: true } })]).toEqual([["yes"], []]);
});

test("code that could not be measured at all gives no evidence, where a change with no code gives none to run", () => {
  const { coverage, mutants } = gathered().evidence;

  expect(evidenceOf({ coverage: { ...coverage, lines: [], unmeasured: [UNMEASURED] }, mutants })).toBeNull();
  expect(evidenceOf({ coverage: { ...coverage, lines: [] }, mutants })).toMatchObject({ lines: 0, unrun: [] });
});

test("the request for tests joins neighbouring lines, and fits in a note however many there are", () => {
  const unrun = [3, 4, 5, 9].map((line) => ({ file: "src/a.ts", line }));
  const survived = Array(5000).fill(SURVIVOR);
  const text = askForTests({ unrun, mutants: { survived } });

  expect(text).toContain("- src/a.ts: 3-5, 9\n");
  expect(text).toContain("- and 4960 more");
});
