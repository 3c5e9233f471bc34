import { expect, test } from "vitest";
import { declaredTests } from "../../server/findings/declared-tests";

const declared = (source) => declaredTests("a.test.ts", source);

test("tests are named by their suites, and take a suite's modifier", () => {
  const tests = declared(`describe("cart", () => {
    it("adds", () => {});
    describe.skip("tax", () => { it.only("rounds", () => {}); });
  });
  test("outer", async (t) => { await t.test("inner", () => {}); });`);
  expect(tests.map(({ name, line, modifier }) => [name, line, modifier])).toEqual([
    ["cart > adds", 2, null],
    ["cart > tax > rounds", 3, "skip"],
    ["outer", 5, null],
    ["outer > inner", 5, null],
  ]);
});

test.each([
  ['xit("a", () => {})', "skip"],
  ['test["skip"]("a", () => {})', "skip"],
  ['test.fixme("a", () => {})', "skip"],
  ['test.skip.each([1])("a", () => {})', "skip"],
  ['test("a", { skip: "broken" }, () => {})', "skip"],
  ['test("a", { skip: false }, () => {})', null],
  ['test.todo("a")', "todo"],
  ['fit("a", () => {})', "only"],
  ['test.serial("a", macro, 1)', null],
])("%s has the modifier %s", (source, modifier) => {
  expect(declared(source)).toMatchObject([{ name: "a", modifier }]);
});

test("a pattern's test, a hook, a string and a comment declare nothing", () => {
  expect(declared(`/a/.test("a"); test.beforeEach(() => {}); "it('a', f)"; // it("a", f)`)).toEqual([]);
});

test("the fingerprint follows the body, and the gist only what is first asserted", () => {
  const [first, formatted, extended, other] = declared(`import { add, sum } from "./math";
    test("a", () => { const n = add("1"); expect(n).toBe(1); });
    test("b", function () { const n = add('1')
      expect(n).toBe(1) });
    test("c", () => { const m = sum("1"); expect(m).toBe(1); expect(m).toBeTruthy(); });
    test("d", () => { const n = add("2"); expect(n).toBe(1); });`);
  expect(formatted.fingerprint).toBe(first.fingerprint);
  expect(extended.fingerprint).not.toBe(first.fingerprint);
  expect(extended.gist).toBe(first.gist);
  expect(other.gist).not.toBe(first.gist);
});
