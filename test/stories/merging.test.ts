import { expect, test } from "vitest";
import { headlinesOf } from "../../server/core/views/metrics";
import { byAgent, sumTallies, tallyOf } from "../../server/core/views/tally";
import { finish } from "../support/model-server";
import { TWO, writing } from "../support/scripts";
import { given, green } from "./story";

const files = (...names) => writing(Object.fromEntries(names.map((name) => [name, name])));

test("`yes` merges a clean change of up to three files", () => {
  expect(given({ yes: true }, [...files("a", "b", "c"), green()]).view().status).toBe("done");
  expect(given({ yes: true }, [...files("a", "b", "c", "d"), green()]).view().checkpoint.kind).toBe("merge");
  expect(given({ yes: false }, [...TWO, green()]).view().checkpoint.kind).toBe("merge");
});

test("`yes` never merges a weakening, which goes back once and must be acknowledged", () => {
  const run = given({ yes: true }, [...TWO, green("suppression"), finish(), green("suppression")]);

  expect(run.view()).toMatchObject({ attempts: 2, checkpoint: { kind: "merge" } });
  expect(() => run.answer("approve")).toThrow("1 weakening to confirm");
  expect(run.answer("approve", { confirmed: ["finding:0"] }).status).toBe("done");
});

test("a weakening that the agent takes back still counts against it in the metrics", () => {
  const tallies = [[green("suppression"), finish(), green()], [green("unchecked")], [green()]].map((gates) => {
    const run = given({}, [...TWO, ...gates]);
    run.answer("reject");
    return tallyOf(run.state());
  });
  const other = given({}, [...TWO, green()]);
  other.answer("approve");
  const ofOther = tallyOf({ ...other.state(), task: { ...other.state().task, agent: "codex" } });

  const shares = byAgent(sumTallies([...tallies, ofOther]));
  expect(headlinesOf(shares.get("builtin"))).toMatchObject({ weakened: { part: 1, whole: 3 }, success: { value: 0 } });
  expect(headlinesOf(shares.get("codex"))).toMatchObject({ weakened: { part: 0, whole: 1 }, success: { value: 1 } });
});

test("a change of many files is confirmed batch by batch", () => {
  const run = given({}, [...files(..."abcdef"), green()]);

  expect(() => run.answer("approve", { confirmed: ["batch:0"] })).toThrow("1 batch of files to confirm");
  expect(run.answer("approve", { confirmed: ["batch:0", "batch:1"] }).status).toBe("done");
});
