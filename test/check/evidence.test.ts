import { stripVTControlCharacters } from "node:util";
import { describe, expect, test } from "vitest";
import { evidenceAnnotations } from "../../server/cli/check/annotations";
import { withEvidence } from "../../server/cli/check/gather";
import { formatVerdict } from "../../server/cli/check/print-verdict";
import { describeEvidence, reportOf } from "../../server/core/views/evidence";
import { NOTHING_TO_INSTALL } from "../support/gate";
import { holdpointHere } from "../support/in-process";
import { testEnvironment } from "../support/machine";
import { createRepository } from "../support/repository";
import { LOOSELY_TESTED } from "../support/scripts";

const FINISHED = { state: "finished" };
const GREEN = {
  passed: true,
  base: "a".repeat(40),
  tree: "b".repeat(40),
  checks: [],
  files: [],
  typeErrors: { introduced: [], fixed: 0, preexisting: 0 },
  tests: { ran: 1, failed: [], preexisting: 0, flaky: 0, proven: [] },
  findings: [],
};

/** Line 1 is run, and lines 2, 3 and 7 are not. `text` is wherever a repository's own words may stand. */
function gathered({ file = "src/a.ts", text = "", mutants, ...coverage } = {}) {
  return {
    coverage: {
      tests: [{ file: "a.test.ts", name: "works" }],
      lines: [1, 2, 3, 7].map((line) => ({ file, line, tests: line === 1 ? [0] : [], testCount: Number(line === 1) })),
      unmeasured: [{ file, lines: [10, 11], why: `Markup is not measured.${text}` }],
      hasBrowserTests: false,
      ...coverage,
    },
    mutants: {
      tried: 3,
      untried: 2,
      survived: [{ file, line: 1, change: `\`>=\` in place of \`>\`${text}` }],
      ...mutants,
    },
  };
}

test("the terminal lists the figures, what was not measured and each gap, above the conclusion", () => {
  const report = reportOf(gathered({ hasBrowserTests: true }), FINISHED);
  const plain = formatVerdict(GREEN, { color: false, report });

  expect(plain).toContain(`Evidence
  • The tests run 1 of 4 changed lines of code that could be measured.
  • They noticed 2 of 3 small faults made on the lines that they run. 2 more faults are left untried.
  • Browser tests are not measured, so what only they run counts as not run.
  ? src/a.ts:10-11  Not measured. Markup is not measured.
  ! src/a.ts:2-3, 7  Not run by any test.
  ! src/a.ts:1  With \`>=\` in place of \`>\`, every test still passes.

✓ Passed`);
  expect(stripVTControlCharacters(formatVerdict(GREEN, { color: true, report }))).toBe(plain);
});

test("annotations cover each stretch that is not run, and each survivor", () => {
  expect(evidenceAnnotations(reportOf(gathered(), FINISHED))).toEqual([
    expect.stringMatching(
      /^::notice title=Evidence::The tests run 1 of 4 .*%0Asrc\/a.ts:10-11 was not measured. Markup/,
    ),
    "::warning file=src/a.ts,line=2,endLine=3,title=Not run::No passing test runs these lines.",
    "::warning file=src/a.ts,line=7,endLine=7,title=Not run::No passing test runs this line.",
    "::warning file=src/a.ts,line=1,title=Fault not noticed::With `>=` in place of `>`, every test still passes.",
  ]);
});

test("a repository's text stays text", () => {
  const text = "\u001b[2J\r\u202e\n::add-mask::x ##[group]";
  const report = reportOf(gathered({ file: text, text }), { state: "failed", problem: text });
  const hasEffect = /[^\P{Cc}\n]|\u202e|##\[|^\s*::add-mask/mu;

  expect(formatVerdict(GREEN, { color: false, report })).not.toMatch(hasEffect);
  expect(evidenceAnnotations(report).join("\n")).not.toMatch(hasEffect);
});

test.each([
  ["nothing measured gives no figure", gathered({ lines: [] }), "finished", /^Which changed lines .* not measured\.$/],
  ["no code is not full coverage", gathered({ lines: [], unmeasured: [] }), "finished", /^No changed line is code/],
  ["faults are still to try", gathered(), "working", /2 more faults are still to try\.$/],
  ["a review ended first", gathered(), "stopped", /2 more faults are left untried\. The gathering was cut short\.$/],
  ["it ended before the coverage", null, "stopped", /^The gathering was cut short before anything was measured\.$/],
  ["no time for faults", gathered({ mutants: { tried: 0, survived: [] } }), "finished", /d\. 2 small faults are left/],
])("in words: %s", (_, found, state, words) => {
  expect(describeEvidence(reportOf(found, { state })).join(" ")).toMatch(words);
});

describe("beside a verdict", () => {
  const gathering = (gatherEvidence, signal = new AbortController().signal) => {
    return { gate: { gatherEvidence }, pool: { withSpare: (_, work) => work({}) }, signal };
  };
  const failing = async ({ onFound }) => {
    await onFound(gathered());
    throw new Error("The disk is full.");
  };

  test("a failure keeps the verdict and what was found, and says why the rest is missing", async () => {
    const checked = await withEvidence(GREEN, gathering(failing));

    expect(checked).toMatchObject({ ...GREEN, evidence: { lines: 4, mutants: { untried: 2 } } });
    expect(describeEvidence(checked.report)).toContain(
      "The evidence could not be gathered to the end: The disk is full.",
    );
  });

  test("an interruption is no such failure", async () => {
    await expect(withEvidence(GREEN, gathering(failing, AbortSignal.abort()))).rejects.toThrow("The disk is full.");
  });

  test("a red verdict gets none", async () => {
    const { evidence, report } = await withEvidence({ ...GREEN, passed: false }, gathering(failing));

    expect([evidence, report.standing.problem]).toEqual([null, "The change must pass the checks first."]);
  });
});

test("check --evidence finds the gaps, and still exits 0", async () => {
  const repository = createRepository(NOTHING_TO_INSTALL);
  repository.write(LOOSELY_TESTED);

  const { exitCode, stdout, stderr } = await holdpointHere(
    ["check", "--repo", repository.path, "--base", "main", "--no-sandbox", "--evidence", "--json"],
    testEnvironment({ GITHUB_ACTIONS: "true" }),
  );

  expect(JSON.parse(stdout)).not.toHaveProperty("report");
  expect(JSON.parse(stdout).evidence).toEqual({
    lines: 3,
    unrun: [{ file: "src/fee.mjs", line: 3 }],
    mutants: { tried: 4, untried: 0, survived: [{ file: "src/fee.mjs", line: 5, change: "`>=` in place of `>`" }] },
    unmeasured: [],
  });
  expect(stderr).toContain("\n· The tests run 2 of 3 changed lines of code.\n");
  expect(stderr).toContain("\n::warning file=src/fee.mjs,line=3,endLine=3,title=Not run::");
  expect(exitCode).toBe(0);
  expect(repository.read("src/fee.mjs")).toBe(LOOSELY_TESTED["src/fee.mjs"]);
});
