import { expect, test } from "vitest";
import { Answer } from "../../server/core/model/checkpoint";
import { strictest } from "../../server/core/model/policy";
import { answerCheckpoint } from "../../server/core/run/decisions";
import { withdrawnPowers } from "../../server/core/run/powers";
import { readingOf } from "../../server/core/run/reading";
import { markViewed } from "../../server/core/run/steering";
import { finish, write } from "../support/model-server";
import { STOP, TWO, writing } from "../support/scripts";
import { given, green } from "./story";

const [FIRST, SECOND] = ["first", "second"].map((name) => ({ name, email: `${name}@example.com` }));
const as = (person, decide, fields) => (run) =>
  decide(run, { ...Answer.parse({ checkpointId: run.checkpoint.id, decision: "revise" }), ...fields }).map((event) => ({
    ...event,
    person,
  }));

test("each person has their own marks, and their own last review", () => {
  const run = given({}, [...writing({ a: "1", b: "1" }), green(), write("a", "2"), finish(), green()]);
  const earlier = (person) => {
    let seen;
    run.when((state) => ((seen = readingOf(state, person).earlier), []));
    return seen?.map(({ file }) => file.path);
  };

  const marked = run.when(as(FIRST, markViewed, { paths: ["a"], viewed: true }));
  expect(marked.files.map(({ viewedBy }) => viewedBy)).toEqual([[FIRST.email], []]);
  expect(earlier(FIRST)).toBeUndefined();

  const revised = run.when(as(SECOND, answerCheckpoint, { note: "Again." }));
  expect(revised.files.map(({ viewedBy }) => viewedBy)).toEqual([[], []]);
  expect([earlier(FIRST), earlier(SECOND), earlier(undefined)]).toEqual([["a"], ["a", "b"], undefined]);
});

const NOTHING_ALLOWED = { sandboxWaived: false, allowedCommands: [], allowedTools: [] };
const under = (policy) => (run) => withdrawnPowers(run, { policy: strictest(policy), settings: NOTHING_ALLOWED });

test("a task loses its `yes` when the project turns that off, and its checkpoint says so", () => {
  const run = given({ yes: true }, [STOP, ...TWO, green()]);

  run.when(under({ allowYes: false }));

  expect(run.resume({ note: "Go on." }).askedAgain).toBe("This project no longer lets a change merge by itself.");
  const { seq } = run.view();
  expect(run.when(under({ allowYes: false })).seq).toBe(seq);
});

test("a task that is still planning stops at its plan once the project asks for that", () => {
  const run = given({}, [STOP, ...TWO]);

  run.when(under({ reviewPlan: true, reviewCommands: true }));

  expect(run.resume({ note: "Go on." })).toMatchObject({
    checkpoint: { kind: "plan" },
    task: { reviewCommands: true },
  });
});
