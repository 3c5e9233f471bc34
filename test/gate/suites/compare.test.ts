import { expect, test } from "vitest";
import { compareTests } from "../../../server/gate/suites/compare";

const red = (file) => ({ kind: "test", file, name: "saves", status: "failed" });

test("a red test may move out of a file that the change touches, but excuses no namesake otherwise", () => {
  const introduced = (...touched) => compareTests([red("a.test.ts")], [red("b.test.ts")], new Set(touched)).introduced;

  expect(introduced("a.test.ts", "b.test.ts")).toEqual([]);
  expect(introduced("b.test.ts")).toEqual([red("b.test.ts")]);
});
