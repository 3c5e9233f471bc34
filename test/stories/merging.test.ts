import { expect, test } from "vitest";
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

test("a change of many files is confirmed batch by batch", () => {
  const run = given({}, [...files(..."abcdef"), green()]);

  expect(() => run.answer("approve", { confirmed: ["batch:0"] })).toThrow("1 batch of files to confirm");
  expect(run.answer("approve", { confirmed: ["batch:0", "batch:1"] }).status).toBe("done");
});
