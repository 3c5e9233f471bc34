import { pairUp } from "../../findings/pairing";
import { isFailure, testKey, type TestResult } from "./report";

export interface TestComparison {
  introduced: TestResult[];
  preexisting: TestResult[];
  /** Those of `preexisting` that now fail in another way. */
  altered: TestResult[];
  /** Red on the base and green now. */
  fixed: TestResult[];
}

/** `base` already has the candidate's file names. A red test may move only out of a file that is in `touched`. */
export function compareTests(
  base: readonly TestResult[],
  candidate: readonly TestResult[],
  touched: ReadonlySet<string | null>,
): TestComparison {
  const position = new Map([...positions(base), ...positions(candidate)]);
  const { pairs } = pairUp(
    base,
    candidate,
    [
      // Tests that share a name are told apart by their order, unless some were added or removed.
      (test) => [testKey(test), position.get(test)],
      (test) => [testKey(test), test.status],
      testKey,
      ({ kind, name, status }) => [kind, name, status],
    ],
    (before, after) => before.file === after.file || (before.kind === "test" && touched.has(before.file)),
  );
  const wasRed = new Set(pairs.filter(([before]) => isFailure(before)).map(([, after]) => after));
  const failures = candidate.filter(isFailure);
  return {
    introduced: failures.filter((test) => !wasRed.has(test)),
    preexisting: failures.filter((test) => wasRed.has(test)),
    altered: pairs
      .filter(([before, after]) => isFailure(after) && before.how !== undefined && before.how !== after.how)
      .map(([, after]) => after),
    fixed: candidate.filter((test) => test.status === "passed" && wasRed.has(test)),
  };
}

function positions(results: readonly TestResult[]): [TestResult, string][] {
  const groups = new Map<string, TestResult[]>();
  for (const result of results) {
    const key = testKey(result);
    const group = groups.get(key);
    if (group) group.push(result);
    else groups.set(key, [result]);
  }
  return [...groups.values()].flatMap((group) =>
    group.map((result, index): [TestResult, string] => [result, `${index + 1} of ${group.length}`]),
  );
}
