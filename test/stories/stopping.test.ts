import { expect, test } from "vitest";
import { finish } from "../support/model-server";
import { TWO } from "../support/scripts";
import { given, green, red } from "./story";

test("a run stops at its limit on steps, and resuming must raise it", () => {
  const run = given({ limits: { maxSteps: 2 } }, [...TWO, green()]);

  expect(run.view()).toMatchObject({ steps: 2, stop: { reason: "budget" } });
  expect(() => run.resume()).toThrow("Raise that limit");
  expect(run.resume({ limits: { maxSteps: 3 } }).checkpoint.kind).toBe("merge");
});

test("failures that keep falling call for no new plan, and the run stops only at its limit on attempts", () => {
  const run = given({ limits: { maxAttempts: 3 } }, [...TWO, red(3), finish(), red(2), finish(), red(1)]);

  expect(run.view()).toMatchObject({ attempts: 3, stop: { reason: "attempts" } });
  expect(() => run.resume()).toThrow("Raise that limit");
});
