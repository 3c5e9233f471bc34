import { expect, test } from "vitest";
import { call, finish, plan } from "../support/model-server";
import { TWO } from "../support/scripts";
import { given, green, red } from "./story";

const OPEN = { done: { kind: "refactor" }, doneBy: "agent" };
const PROOF = { kind: "expect", text: "It says two" };
const REFACTOR = { kind: "refactor" };
const proposing = [call("submit_plan", { summary: "s", files: [], steps: [], expect: PROOF.text }), ...TWO.slice(1)];
const stuck = [...TWO, red(), finish(), red(), plan(), finish(), red()];

test("the agent's proposal counts only where no person gave a criterion, and never merges by itself", () => {
  expect(given({ ...OPEN, yes: true }, [...proposing, green()]).view()).toMatchObject({
    task: { done: PROOF, doneBy: "agent" },
    checkpoint: { kind: "merge" },
  });
  expect(given({ yes: true }, [...proposing, green()]).view()).toMatchObject({
    task: { done: REFACTOR },
    status: "done",
  });
});

test("a run that can't meet its criterion is judged by a new one, with no further request", () => {
  const run = given({ done: PROOF }, [...stuck, green()]);
  const { stop, attempts } = run.view();

  expect(stop.reason).toBe("stuck");
  expect(run.resume({ done: REFACTOR })).toMatchObject({
    task: { done: REFACTOR },
    checkpoint: { kind: "merge" },
    attempts,
  });
});

test("a new criterion needs no further attempt", () => {
  const run = given({ done: PROOF, limits: { maxAttempts: 1 } }, [...TWO, red(), green()]);

  expect(() => run.resume()).toThrow("Raise that limit");
  expect(run.resume({ done: REFACTOR }).checkpoint.kind).toBe("merge");
});

test("a new criterion answers the agent's question", () => {
  const run = given({ done: PROOF }, [
    plan(),
    call("ask_human", { question: "No test can fail." }),
    ...TWO.slice(1),
    green(),
  ]);

  expect(run.resume({ done: REFACTOR })).toMatchObject({ task: { done: REFACTOR }, checkpoint: { kind: "merge" } });
});

test("at the merge checkpoint a new criterion voids the verdict, so it can't come with an approval", () => {
  const run = given(OPEN, [...TWO, green(), red(), finish(), green()]);

  expect(() => run.answer("approve", { done: PROOF })).toThrow("revise the change");
  const view = run.answer("revise", { done: PROOF });

  expect(view).toMatchObject({ task: { done: PROOF, doneBy: undefined }, attempts: 2, checkpoint: { kind: "merge" } });
});

test("a criterion that a person gives with the plan's approval lets `yes` merge", () => {
  const run = given({ ...OPEN, yes: true, reviewPlan: true }, [...TWO, green()]);

  expect(run.answer("approve", { done: PROOF }).status).toBe("done");
});
