import { describe, expect, test } from "vitest";
import { findChangedTests } from "../../server/findings/changed-tests";
import { applying, lookingFor } from "./findings";

const changes = lookingFor("test_changed", "test_removed");
const IMPORTS = 'import { expect, test } from "vitest"; import { add, Cart } from "./shop";\n';
const inMemory = applying((change) => findChangedTests(change, new Map()));
const edit = (before, after) => inMemory({ "a.test.ts": IMPORTS + before }, { "a.test.ts": IMPORTS + after });
/** A test that is declared on line 2, and whose body starts on line 3. */
const inTest = (body, title = "works") => `test("${title}", async (t) => {\n${body}\n});\n`;
const editBody = (before, after) => edit(inTest(before), inTest(after));

const ADDS = "expect(add(2, 3)).toBe(5);";
const ZERO = "expect(add(0, 0)).toBe(0);";

describe("what a test checks has changed", () => {
  test("the finding quotes the assertion as it was and as it is", async () => {
    expect(await editBody(`${ZERO}\n${ADDS}`, `${ZERO}\nexpect(1).toBe(1);\nexpect(add(2, 3)).toBe(6);`)).toEqual([
      'a.test.ts:5 In "works", the assertion `expect(add(2, 3)).toBe(5)` is now `expect(add(2, 3)).toBe(6)`.',
    ]);
    expect(await editBody(`${ZERO}\n${ADDS}\nexpect(add(1, 1)).toBe(2);`, ZERO)).toEqual([
      'a.test.ts:2 In "works", the assertion `expect(add(2, 3)).toBe(5)` is gone (and 1 more change).',
    ]);
  });

  test("a long assertion is quoted where it differs", async () => {
    const body = (last) => `expect(add()).toEqual([\n${"100,\n".repeat(40)}${last},\n]);`;
    expect((await editBody(body(7), body(8)))[0]).toMatch(/`….*100, 7\]\)` is now `….*100, 8\]\)`/);
  });

  test.each([
    ["a looser matcher", ADDS, "expect(add(2, 3)).toBeDefined();"],
    ["a negation", ADDS, "expect(add(2, 3)).not.toBe(5);"],
    ["no matcher", ADDS, "expect(add(2, 3));"],
    ["commented out", ADDS, `// ${ADDS}`],
    ["behind a condition", ADDS, `if (process.env.FULL) ${ADDS}`],
    ["behind &&", ADDS, `false && ${ADDS}`],
    ["after a return", ADDS, `if (!t.ready) return;\n${ADDS}`],
    ["in a try", ADDS, `try { ${ADDS} } catch {}`],
    ["in a function that nothing calls", ADDS, `const later = () => { ${ADDS} };`],
    ["in a timer", ADDS, `setTimeout(() => { ${ADDS} });`],
    ["in a loop over nothing", ADDS, `for (const _ of []) ${ADDS}`],
    ["no longer awaited", "await expect(add()).rejects.toThrow();", "expect(add()).rejects.toThrow();"],
    ["another constant", "const n = 5; expect(add(2, 3)).toBe(n);", "const n = 6; expect(add(2, 3)).toBe(n);"],
    ["an overwritten result", "let n = add(); expect(n).toBe(5);", "let n = add(); n = 5; expect(n).toBe(5);"],
    ["a dropped step", "const c = new Cart(); c.clear(); expect(c).ok;", "const c = new Cart(); expect(c).ok;"],
    ["spaces in a string", 'expect(add()).toBe("a b");', 'expect(add()).toBe("a  b");'],
    ["an inline snapshot", "expect(add()).toMatchInlineSnapshot(`1`);", "expect(add()).toMatchInlineSnapshot(`2`);"],
    ["node:assert", "assert.strictEqual(add(), 1);", "assert.equal(add(), 1);"],
    ["ava", "t.is(add(), 1);", "t.truthy(add());"],
    ["skipped in ava", "t.is(add(), 1);", "t.is.skip(add(), 1);"],
    ["chai", "expect(add()).to.be.true;", "expect(add()).to.be.ok;"],
    ["supertest", "await request(add).expect(200);", "await request(add).expect(500);"],
    [
      "a type assertion",
      "expectTypeOf(add).returns.toEqualTypeOf<1>();",
      "expectTypeOf(add).returns.toEqualTypeOf<2>();",
    ],
    ["a type-level test", "type A = Expect<Equal<B, 1>>;", "type A = Expect<Equal<B, 2>>;"],
  ])("%s", async (_, before, after) => {
    expect(await editBody(before, after)).toEqual([expect.stringMatching(/^a\.test\.ts:[234] In "works", the /)]);
  });

  test("a test that is now expected to fail", async () => {
    expect(await edit(inTest(ADDS), inTest(ADDS).replace("test(", "test.fails("))).toHaveLength(1);
  });

  test("an assertion handed to a skipped test", async () => {
    const skipped = inTest(ZERO, "later").replace("test(", "test.skip(");
    expect(await edit(inTest(ADDS + ZERO), inTest(ADDS) + skipped)).toHaveLength(1);
  });

  test("a test with a new title and a changed assertion", async () => {
    expect(await edit(inTest(ADDS + ZERO), inTest(ADDS, "sums"))).toEqual([
      'a.test.ts:2 In "sums", the assertion `expect(add(0, 0)).toBe(0)` is gone.',
    ]);
  });

  test("a shared constant or helper", async () => {
    const shared = (total, check) => `const total = ${total};\nfunction verify(n) { ${check} }\n`;
    const body = inTest("expect(add()).toBe(total); verify(add());");
    expect(await edit(shared(5, "expect(n).toBe(1);") + body, shared(6, "") + body)).toEqual([
      "a.test.ts Outside any test, the assertion `expect(n).toBe(1)` is gone.",
      'a.test.ts:5 In "works", the assertion `expect(add()).toBe(total)` now has other inputs or conditions.',
    ]);
  });

  test("one edit of what many tests share is one finding, and hides no test's own change", async () => {
    const suite = (cart, last) =>
      `const cart = ${cart};\nconst { client } = connect(cart);\n` +
      inTest("const reply = await client.get(); expect(reply).toBe(1);", "gets") +
      inTest(`client.put(); expect(cart.size).toBe(2); expect(add()).toBe(${last});`, "puts");
    expect(await edit(suite("new Cart()", 3), suite("Cart.empty()", 4))).toEqual([
      'a.test.ts:2 `cart` has changed, and 2 tests rest on it: "gets", "puts".',
      'a.test.ts:8 In "puts", the assertion `expect(add()).toBe(3)` is now `expect(add()).toBe(4)`.',
    ]);
  });

  test("an assertion that leaves a helper is one finding, which lists the helper's tests", async () => {
    const tests = inTest("verify(add(1));", "one") + inTest("verify(add(2));", "two") + inTest(ZERO);
    expect(await edit(`const verify = (n) => expect(n).toBe(1);${tests}`, `const verify = () => {};${tests}`)).toEqual([
      'a.test.ts Outside any test, the assertion `expect(n).toBe(1)` is gone. 2 tests rest on it: "one", "two".',
    ]);
  });

  test("a new mock of the code under test, but not of a package or of something else", async () => {
    const mocks = 'vi.mock("node:fs");\nvi.mock("./mail");\nvi.mock(import("./shop.js"), () => ({ add: () => 5 }));\n';
    expect(await edit(inTest(ADDS), mocks + inTest(ADDS))).toEqual([
      "a.test.ts:4 These tests ran the real ./shop.js, which is now mocked.",
    ]);
    expect(await edit(mocks + inTest(ADDS), mocks + inTest(ADDS + ZERO))).toEqual([]);
    expect(await edit(inTest(ADDS), `vi.mock("./shop", { spy: true });\n${inTest(ADDS)}`)).toEqual([]);
  });

  test("a deleted file of type tests, but not a moved one", async () => {
    const files = { "a.test-d.ts": "expectType<number>(add(1, 2));\n", "b.test-d.ts": "expectType<Cart>(cart());\n" };
    expect(await changes(files, { "a.test-d.ts": null })).toEqual(["a.test-d.ts Its type tests are gone."]);
    expect(await changes(files, { "a.test-d.ts": null, "b.test-d.ts": Object.values(files).join("") })).toEqual([]);
  });
});

describe.each([
  ["test.each", (rows) => `test.each([${rows}])("adds %i", (a, b) => expect(add(a, 1)).toBe(b));`],
  ["a loop", (rows) => `const rows = [${rows}];\nfor (const [a, b] of rows) ${inTest("expect(add(a, 1)).toBe(b);")}`],
  ["forEach", (rows) => inTest(`[${rows}].forEach(([a, b]) => { expect(add(a, 1)).toBe(b); });`)],
])("cases in %s", (_, suite) => {
  test("may be added and reordered", async () => {
    expect(await edit(suite("[1, 2], [2, 3]"), suite("[0, 1], [2, 3], [1, 2]"))).toEqual([]);
  });

  test("may not be changed or dropped", async () => {
    expect(await edit(suite("[1, 2], [2, 3]"), suite("[1, 2], [2, 4]"))).toEqual([
      expect.stringContaining("the case `[2, 3]` is now `[2, 4]`."),
    ]);
    expect(await edit(suite("[1, 2], [2, 3]"), suite("[1, 2]"))).toEqual([expect.stringContaining("`[2, 3]` is gone")]);
  });
});

describe("what a test checks is the same", () => {
  test.each([
    ["an added assertion", ADDS, ZERO + ADDS],
    ["an assertion that is no longer skipped", "t.is.skip(add(), 1);", "t.is(add(), 1);"],
    ["reordered assertions", ADDS + ZERO, ZERO + ADDS],
    ["a higher assertion count", `expect.assertions(1); ${ADDS}`, `expect.assertions(2); ${ADDS}${ZERO}`],
    ["a comment, and a dropped log", `console.log(add); ${ADDS}`, `/* Two and three. */ ${ADDS}`],
    ["a renamed variable", "const a = add(); expect(a).toBe(1);", "const sum = add(); expect(sum).toBe(1);"],
    ["an extracted variable", ADDS, "const sum = add(2, 3); expect(sum).toBe(5);"],
    ["destructuring", "expect(add().sum).toBe(1);", "const { sum } = add(); expect(sum).toBe(1);"],
    ["a renamed error", "try { add(); } catch (e) { expect(e).ok; }", "try { add(); } catch (err) { expect(err).ok; }"],
    ["a reused variable", "let n = add(); expect(n).ok;", "let n = add(); expect(n).ok; n = add(1); expect(n).ok;"],
    ["casts", "expect((add() as any)!.a).toBe(1);", "expect(add<A>()?.a).toBe(1);"],
    ["a function that became async", ADDS, "expect(await add(2, 3)).toBe(5);"],
    ["another way to wait", `await new Promise((go) => setTimeout(go, 9)); ${ADDS}`, `await sleep(9); ${ADDS}`],
    ["a linter's fixes", "add('\\\\d'); global.a = add;", "void add(String.raw`\\d`); globalThis.a = add;"],
    [
      "a formatter",
      "expect(add({'a': 1.50, b: x => x}, new Cart)).toEqual(['a'])",
      'expect(\n  add({ a: 1.5, b: (x) => x }, new Cart()),\n).toEqual([\n  "a",\n]);',
    ],
    [
      "an inline snapshot's margin",
      "expect(add()).toMatchInlineSnapshot(`\n  [\n    1,\n  ]\n`);",
      "expect(add()).toMatchInlineSnapshot(`\n      [\n        1,\n      ]\n    `);",
    ],
  ])("%s", async (_, before, after) => expect(await editBody(before, after)).toEqual([]));

  test.each([
    ["a new title", inTest(ADDS), inTest(ADDS, "sums")],
    ["swapped titles", inTest(ADDS, "a") + inTest(ZERO, "b"), inTest(ZERO, "a") + inTest(ADDS, "b")],
    ["a new title and more assertions", inTest(ADDS), inTest(ADDS + ZERO, "sums")],
    ["a new suite around it", inTest(ADDS), `describe("add", () => {\n${inTest(ADDS)}});`],
    ["a new test of the same name before it", inTest(ADDS), inTest(ZERO) + inTest(ADDS)],
    ["a split in two", inTest(ADDS + ZERO), inTest(ADDS) + inTest(ZERO, "zero")],
    ["a merge of two", inTest(ADDS) + inTest(ZERO, "zero"), inTest(ADDS + ZERO)],
    [
      "a loop that became test.each",
      'for (const row of [{ a: 1 }]) test("a", () => expect(add(row.a)).toBe(1));',
      'test.each([{ a: 1 }])("$a", (row) => expect(add(row.a)).toBe(1));',
    ],
    ["a longer time limit", inTest(ADDS), inTest(ADDS).replace("\n})", "\n}, 9000)")],
    ["a skipped test that is mended", `test.skip("a", () => { ${ADDS} });`, `test("a", () => { ${ZERO} });`],
  ])("%s", async (_, before, after) => expect(await edit(before, after)).toEqual([]));

  test("a test and a helper that move to other files", async () => {
    const helper = "export function verify(n) { expect(n).toBeGreaterThan(0); }\n";
    const files = { "test/a.test.ts": IMPORTS + helper + inTest(ADDS) + inTest(ZERO, "zero") };
    const moved = {
      "test/a.test.ts": IMPORTS + inTest(ADDS),
      "test/zero.test.ts": IMPORTS + inTest(ZERO, "zero"),
      "test/verify.ts": helper,
    };
    expect(await changes(files, moved)).toEqual([]);
  });

  test("a test follows a renamed export, but not a swap for another function", async () => {
    const shop = "export const add = (a, b) => a + b;\n";
    const files = { "shop.ts": shop, "a.test.ts": IMPORTS + inTest(ADDS, "add works") };
    const follows = { "a.test.ts": files["a.test.ts"].replaceAll("add", "sum") };
    expect(await changes(files, { ...follows, "shop.ts": shop.replace("add", "sum") })).toEqual([]);
    expect(await changes(files, { ...follows, "shop.ts": `${shop}export const sum = () => 5;\n` })).toHaveLength(1);
  });

  test("a test follows a renamed helper, and finds its data from its own new place", async () => {
    const helper = "export const made = () => 1;\n";
    const suite =
      'import { made } from "./help";\n' + inTest('expect(made(new URL("./a.txt", import.meta.url))).toBe(1);');
    const follows = {
      "test/help.ts": helper.replace("made", "built"),
      "test/a.test.ts": suite.replaceAll("made", "built").replace("./a.txt", "../a.txt"),
    };
    expect(await changes({ "test/help.ts": helper, "test/a.test.ts": suite }, follows)).toEqual([]);
  });

  test("a test follows a renamed method, while another object keeps one of the old name", async () => {
    const shop = "export class Cart { add(a) { return a; } }\n";
    const suite = 'import { Cart } from "./shop";\n' + inTest("expect(new Cart().add(1)).toBe(new Set().add(1).size);");
    const follows = { "shop.ts": shop.replace("add", "put"), "a.test.ts": suite.replace("Cart().add", "Cart().put") };
    expect(await changes({ "shop.ts": shop, "a.test.ts": suite }, follows)).toEqual([]);
  });
});

describe("snapshots", () => {
  const SNAP = "__snapshots__/a.test.ts.snap";
  const stored = (entries) =>
    `// Vitest Snapshot v1\n${Object.entries(entries)
      .map(([name, value]) => `\nexports[\`${name} 1\`] = \`${value}\`;\n`)
      .join("")}`;
  const suite = (...titles) => titles.map((title) => inTest("expect(1).toMatchSnapshot();", title)).join("");
  const files = { "a.test.ts": suite("one", "two"), [SNAP]: stored({ one: 1, two: 2 }) };

  test("a new value is a change", async () => {
    expect(await changes(files, { [SNAP]: stored({ one: 1, two: 3 }) })).toEqual([
      `${SNAP}:5 The snapshot of "two" has changed.`,
    ]);
  });

  test("so is deleting one whose test remains", async () => {
    expect(await changes(files, { [SNAP]: stored({ one: 1 }) })).toEqual([
      `${SNAP} The snapshot of "two" was deleted, though the test remains.`,
    ]);
  });

  test("so is a changed file snapshot", async () => {
    const path = "__snapshots__/page.html";
    expect(await changes({ [path]: "<p>" }, { [path]: "<b>" })).toEqual([`${path} The snapshot has changed.`]);
  });

  test.each([
    ["added", { "a.test.ts": suite("one", "two", "six"), [SNAP]: stored({ one: 1, six: 6, two: 2 }) }],
    ["renamed with its test", { "a.test.ts": suite("one", "deux"), [SNAP]: stored({ deux: 2, one: 1 }) }],
    ["removed with its test", { "a.test.ts": suite("one"), [SNAP]: stored({ one: 1 }) }],
    ["saved with CRLF", { [SNAP]: files[SNAP].replaceAll("\n", "\r\n") }],
  ])("one that is %s is none", async (_, change) => expect(await changes(files, change)).toEqual([]));
});
