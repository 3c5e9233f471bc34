import { expect, test } from "vitest";
import { sendNote } from "../../server/core/run/steering";
import { finish, plan } from "../support/model-server";
import { TWO } from "../support/scripts";
import { acts, given, green, red } from "./story";

const STUCK = [...TWO, red(), finish(), red(), plan("notes.txt"), finish(), red()];

test("resuming a run that is stuck at its last attempt gives it one more", () => {
  const run = given({ limits: { maxAttempts: 3 } }, [...STUCK, finish(), green()]);
  expect(run.view()).toMatchObject({ attempts: 3, stop: { reason: "stuck" } });

  expect(run.resume()).toMatchObject({ attempts: 4, limits: { maxAttempts: 4 }, checkpoint: { kind: "merge" } });
});

test("a stuck run that has also used its steps is not resumed only to stop again", () => {
  const run = given({ limits: { maxSteps: 6 } }, STUCK);

  expect(run.view().stop.reason).toBe("stuck");
  expect(() => run.resume()).toThrow("has used its 6 steps. Raise that limit");
});

test("notes during the last gate are read, and the green run goes to review", () => {
  const notes = [acts(sendNote, "Mind this."), acts(sendNote, "And this.")];
  const run = given({ limits: { maxAttempts: 1 } }, [...TWO, ...notes, green(), finish(), green()]);

  expect(run.view()).toMatchObject({ attempts: 2, limits: { maxAttempts: 2 }, checkpoint: { kind: "merge" } });
});

test("a request for changes after the last attempt gets one more, and no further", () => {
  const run = given({ limits: { maxAttempts: 1 } }, [...TWO, green(), finish(), red()]);

  expect(run.answer("revise", { note: "Again." })).toMatchObject({ attempts: 2, stop: { reason: "attempts" } });
});
