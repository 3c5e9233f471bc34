import { expect, test } from "vitest";
import { parseScript } from "../../server/compiler/syntax/nodes";
import { pointsByLine } from "../../server/gate/evidence/code-lines";
import { mutantsOf, withMutant } from "../../server/gate/evidence/mutants";

test("only lines that can run are code", () => {
  const text = `"use client";
import { a } from "a";
import {
  b,
} from "b";
export { c } from "c";
// A comment
interface Shape {
  size: number;
}
enum Colour {
  Red = 1,
}
declare const given: string;
let later: number;
export class Box extends Base {
  size: number;
  label = "box"; // code
  open(
    force: boolean = true,
  ): Promise<
    void
  > {
    try { // code
      return lid // code
        .lift<Shape>( // code
          force, // code
        );
    } catch (error) {
    }
  }
}
export function View() {
  return ( // code
    <p // code
      hidden // code
    >
      Some words // code
    </p>
  );
}
const query = \` // code
  SELECT 1 // code
\`;`;
  const marked = text.split("\n").flatMap((line, index) => (line.endsWith("// code") ? index + 1 : []));

  expect([...pointsByLine(parseScript("a.tsx", text)).keys()].sort((a, b) => a - b)).toEqual(marked);
});

const mutantsIn = (text, lines = text.split("\n").map((_, index) => index + 1)) =>
  mutantsOf(parseScript("a.tsx", text), new Set(lines)).map((mutant) => [withMutant(text, mutant), mutant.change]);

test.each([
  ["x = a > b;", "x = a >= b;", "`>=` in place of `>`"],
  ["if (a === b) x = 1;", "if (a !== b) x = 1;", "`!==` in place of `===`"],
  ["if (isOpen()) x = 1;", "if (!(isOpen())) x = 1;", "the condition `isOpen()` negated"],
  ["x = !a ? b : c;", "x = a ? b : c;", "the condition `!a` negated"],
  ["x = a && b;", "x = a || b;", "`||` in place of `&&`"],
  ["n++;", "n--;", "`n--` in place of `n++`"],
  ["db.save(user);", "{}", "the call to `db.save` left out"],
  ["x = await load();", "x = load();", "no `await` before `load()`"],
  [
    "async () => { await (x as Box).open; };",
    "async () => { void (x as Box).open; };",
    "no `await` before `(x as Box).open`",
  ],
  ["f = () => true;", "f = () => false;", "`false` returned in place of `true`"],
  ["f = (): string[] => names;", "f = (): string[] => [];", "`[]` returned in place of `names`"],
  [
    "f = async (): Promise<Row | null> => row;",
    "f = async (): Promise<Row | null> => null;",
    "`null` returned in place of `row`",
  ],
  ["f = () => <p />;", "f = () => null;", "`null` returned in place of `<p />`"],
])("%s becomes %s", (text, mutated, change) => {
  expect(mutantsIn(text)).toEqual([[mutated, change]]);
});

test("of two like operators on a line, each is named", () => {
  expect(mutantsIn("x = [a > b, (c) => d > e].length;").filter(([text]) => text.includes(">="))).toEqual([
    ["x = [a >= b, (c) => d > e].length;", "`>=` in place of the first `>`"],
    ["x = [a > b, (c) => d >= e].length;", "`>=` in place of the second `>`"],
  ]);
});

test("only the lines that are named get any", () => {
  expect(mutantsIn("x = a + b;\ny = c *\n  d - e;", [3])).toEqual([
    ["x = a + b;\ny = c *\n  d + e;", "`+` in place of `-`"],
  ]);
});

test.each([
  ["if (a > most) most = a;", ">="],
  ["x = a < b ? a : b;", "<="],
  ["function f() { if (a < least) return least; return a; }", "<="],
  ["f = async () => { return await load(); };", "return load()"],
  ['x = "a" + b;', "-"],
  ["console.log(a);", "{}"],
  ["type A = B<1> | -1; enum C { D = 1 + 2 }", "-"],
])("%s gets no fault that a test can't, or needn't, notice", (text, needless) => {
  expect(mutantsIn(text).filter(([mutated]) => mutated.includes(needless))).toEqual([]);
});
