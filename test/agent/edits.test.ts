import fc from "fast-check";
import { expect, test } from "vitest";
import { nearestText } from "../../server/agents/builtin/tools/nearest-text";
import { newSyntaxError } from "../../server/agents/builtin/tools/syntax-errors";
import { replacePassage } from "../../server/agents/builtin/tools/text-edits";

const replace = (file, from, to) => {
  const result = replacePassage(Buffer.from(file), from, to);
  return result.bytes?.toString() ?? result.matches;
};

const SPACES = "function f() {\n    if (à) {\n        go();\n    }\n}\n";
const withStop = SPACES.replace("go();\n", "go();\n        stop();\n");
const tabs = (text) => text.replaceAll("    ", "\t");
const windows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

test.each([
  ["less of it", SPACES, "if (à) {\n    go();\n}", "if (à) {\n    go();\n    stop();\n}", withStop],
  ["another width", SPACES, "  if (à) {\n    go();\n  }\n", "  if (à) {\n    go();\n    stop();\n  }\n", withStop],
  ["spaces for tabs", tabs(SPACES), "  if (à) {\n    go();", "  if (à) {\n    go();\n    stop();", tabs(withStop)],
  ["none at all", SPACES, "if (à) {\ngo();\n}", "if (à) {\nrun();\n}", SPACES.replace("go", "run")],
  [
    "a deeper line",
    SPACES,
    "  if (à) {\n    go();",
    "  if (à) {\n    go(\n      1);",
    SPACES.replace("go(", "go(\n            1"),
  ],
  ["lines removed", SPACES, "if (à) {\n  go();\n}\n", "", "function f() {\n}\n"],
  [
    "CRLF and a mark",
    windows(SPACES),
    "function f() { \nif (à) {",
    "function g() {\nif (à) {",
    windows(SPACES.replace("f()", "g()")),
  ],
])("an edit forgives indentation: %s", (_, file, from, to, expected) => {
  expect(replace(file, from, to)).toBe(expected);
});

test("an edit matches once or not at all, and an exact match wins", () => {
  const file = "  a();\n  b();\n    a();\n    b();\n";

  expect(replace(file, "a();\nb();", "x")).toEqual([1, 3]);
  expect(replace(file, "b();", "x")).toEqual([2, 4]);
  expect(replace(file, "\t\n", "x")).toEqual([]);
  expect(replace(file, "a();\n  b();", "$&")).toBe("  $&\n    a();\n    b();\n");
});

test("a miss finds the nearest text, if any is near", () => {
  const file = "const a = 1;\nfunction total(items) {\n  return items.reduce(add, 0);\n}\n";

  expect(nearestText(file, "function total(list) {\nreturn list.reduce(add);")).toEqual({
    line: 2,
    text: "function total(items) {\n  return items.reduce(add, 0);",
  });
  expect(nearestText(file, "throw new RangeError('zzz')")).toBeNull();
});

test("only a syntax error that an edit brought is reported", () => {
  const error = (path, text, before = "") => newSyntaxError(path, Buffer.from(text), Buffer.from(before));

  expect(error("a.ts", "const a = 1;\nconst b = (;\n")).toMatchObject({
    line: 2,
    code: "TS1109",
    context: "const b = (;",
  });
  expect(error("a.json", '{ "a": 1 "b": 2 }')).toMatchObject({ code: "TS1005" });
  expect(error("a.ts", "// Moved.\nconst b = (;\n", "const b = (;\n")).toBeNull();
  expect(error("a.tsx", "const a: string = <b>{1}</b>;")).toBeNull();
  expect(error("tsconfig.json", '{ "a": 1, // Why.\n}')).toBeNull();
  expect(error("a.md", "(((")).toBeNull();
});

test("parsing only the statements around an edit misses no error that the whole file shows", () => {
  const file = Buffer.from(
    "export const a = `\nexport const quoted = 'q';\nexport {};\n`;\n/*\nexport const old = 'o';\nexport {};\n*/\n" +
      "export function b() {\n  return [1];\n}\nexport namespace N {\nexport const c = 1;\n}\nexport const d = 2;\n",
  );
  const typed = fc.constantFrom("", "x", "`", "``", "${", "/*", "/**/", "{", "}", "(", "'", "\nexport ", ";", "\n");

  fc.assert(
    fc.property(fc.nat(file.length), fc.nat(4), typed, (at, removed, text) => {
      const edited = Buffer.concat([file.subarray(0, at), Buffer.from(text), file.subarray(at + removed)]);
      expect(newSyntaxError("a.ts", edited, file)).toEqual(newSyntaxError("a.ts", edited, undefined));
    }),
    { seed: 1, numRuns: 3000 },
  );
});
