import { stripVTControlCharacters } from "node:util";
import { describe, expect, test } from "vitest";
import { annotations } from "../../server/cli/check/annotations";
import { formatVerdict } from "../../server/cli/check/print-verdict";
import { printableJson } from "../../server/cli/check/printable";
import { Progress } from "../../server/cli/check/progress";

/** A red verdict, with `text` wherever a repository's own words may stand. */
function verdictWith(text = "", file = "src/a.ts") {
  return {
    passed: false,
    base: "a".repeat(40),
    tree: "b".repeat(40),
    checks: [
      { name: "types", outcome: "failed", message: `1 new error.${text}` },
      { name: `lint${text}`, outcome: "not_run", message: "Not reached." },
    ],
    files: [{ path: file, added: 3, removed: 1 }],
    typeErrors: {
      introduced: [
        { file, line: 2, column: 7, code: "TS2322", message: `Wrong.\n  Why.${text}`, context: `a = 1;${text}` },
      ],
      fixed: 1,
      preexisting: 0,
    },
    tests: {
      ran: 9,
      failed: [{ name: `adds${text}`, file: null, message: `expected: 5\nactual:   6${text}` }],
      preexisting: 2,
      flaky: 1,
      proven: [`rounds${text}`],
    },
    findings: [
      { kind: "any", file, line: 4, message: `New any.${text}` },
      { kind: "file_deleted", file: "old.ts", line: null, message: `Deleted.${text}` },
    ],
  };
}

test("a verdict reads from the checks down to the conclusion, with or without colour", () => {
  const plain = formatVerdict(verdictWith(), { color: false });
  expect(plain).toBe(`Files
  • src/a.ts +3 −1

Checks
  ✗ types  failed   1 new error.
  - lint   not run  Not reached.

New type errors
  ✗ src/a.ts:2:7  TS2322
    │ Wrong.
    │   Why.
    > a = 1;

Failing tests
  ✗ adds
    │ expected: 5
    │ actual:   6

Proven: these fail on the base and pass now
  ✓ rounds

Weakenings: the checks now prove less
  ! src/a.ts:4  any
    │ New any.

Worth a look
  • old.ts  Deleted.

✗ Not passed
1 file changed (+3 −1) since aaaaaaaaaa; 1 type error fixed; 2 tests already failing on the base; 1 flaky test`);

  const coloured = formatVerdict(verdictWith(), { color: true });
  expect(coloured).not.toBe(plain);
  expect(stripVTControlCharacters(coloured)).toBe(plain);
});

test("a long list is cut short, and says so", () => {
  const findings = Array(35).fill(verdictWith().findings[0]);
  const text = formatVerdict({ ...verdictWith(), passed: true, findings }, { color: false });
  expect(text).toContain("… and 5 more (--json lists them all)\n\n! Passed, with 35 weakenings");
});

test("annotations place each fault, and escape what GitHub would take for syntax", () => {
  expect(annotations(verdictWith("", "a,b:100%.ts"))).toEqual([
    "::error title=Check failed%3A types::1 new error.",
    "::error file=a%2Cb%3A100%25.ts,line=2,col=7,title=TS2322::Wrong.%0A  Why.",
    "::error title=adds::expected: 5%0Aactual:   6",
    "::warning file=a%2Cb%3A100%25.ts,line=4,title=any::New any.",
    "::notice file=old.ts,title=file_deleted::Deleted.",
  ]);
});

describe("a repository's text stays text", () => {
  const hostile = "\u001b[2J\r\u202e\n::add-mask::x ##[group]";
  const verdict = verdictWith(hostile, hostile);
  const hasEffect = /[^\P{Cc}\n]|\u202e|##\[|^\s*::add-mask/mu;

  test("in a terminal and in annotations", () => {
    expect(formatVerdict(verdict, { color: false })).not.toMatch(hasEffect);
    expect(annotations(verdict).join("\n")).not.toMatch(hasEffect);
  });

  test("in JSON, which still holds it exactly", () => {
    expect(printableJson(verdict)).not.toMatch(hasEffect);
    expect(JSON.parse(printableJson(verdict))).toEqual(verdict);
  });
});

test.each([
  ["a log gets a line for each step", false, "xterm", "· One\n· A long second step\n"],
  ["so does a terminal that can't clear a line", true, "dumb", "· One\n· A long second step\n"],
  ["any other keeps to one line, and clears it", true, "xterm", "~· One ~· A long second s… ~"],
])("progress: %s", (_, isTTY, terminalName, expected) => {
  let written = "";
  const progress = new Progress({ isTTY, columns: 20, write: (text) => (written += text) }, terminalName);
  progress.step("One");
  progress.step("A long second step");
  progress.clear();
  expect(written.replaceAll("\r\u001b[K", "~")).toBe(expected);
});
