import { expect, test } from "vitest";
import { withReporter } from "../../../server/gate/suites/runners";

const reporterOf = (command) => /reporters\/(vitest|jest|node)\.[cm]js/.exec(withReporter(command) ?? "")?.[1] ?? null;

test.each([
  ["vitest run --coverage", "vitest"],
  ["TZ=UTC dotenv -e .env.test -- vitest", "vitest"],
  ["node --experimental-vm-modules node_modules/jest/bin/jest.js", "jest"],
  ["c8 tsx --test 'test/**/*.ts'", "node"],
  ["node --import=tsx/esm --test test/*.ts", "node"],
  ["node scripts/run.js --test", null],
  ["node scripts/jest.js", null],
  ["mocha --test", null],
  ["rimraf .cache/jest", null],
  ["vitest run | tee test.log", null],
])("`%s` reports as %s", (command, runner) => {
  expect(reporterOf(command)).toBe(runner);
});

test("a command keeps its variables, quotes and globs, and loses what would stop it early or never", () => {
  expect(withReporter(`A="b c" vitest watch --bail 1 "my tests" src/*.ts`)).toMatch(
    /^A="b c" +vitest run "my tests" src\/\*\.ts --reporter=/,
  );
});
