import { expect, test } from "vitest";
import { parseScript } from "../../../server/compiler/syntax/nodes";
import { testCalls } from "../../../server/findings/declared-tests";
import { assertsSomething } from "../../../server/gate/suites/real-assertions";

const BEARINGS = { "./half": "changed", "./old": "unaffected", "./helpers": "helper" };

function asserts(body) {
  const source = `import { half } from "./half";
import * as all from "./half";
import { old } from "./old";
import { check } from "./helpers";
import { screen, render } from "library";
function isHalf(a, b) { expect(half(a)).toBe(b); }
test("it", async (t) => { ${body} });`;
  const [{ body: code }] = testCalls(parseScript("a.test.ts", source));
  return assertsSomething(code, (module) => BEARINGS[module] ?? "library");
}

test.each([
  "half(4);",
  "try { half(4); } catch {}",
  "try { expect(half(4)).toBe(2); } catch (error) { console.log(error); }",
  "try { half(4); } catch (error) { expect(error).toBeDefined(); }",
  "await half(4).catch(() => {}); expect(true).toBe(true);",
  "const two = 2; assert.equal(1 + 1, two);",
  "expect(half).toBeDefined();",
  'assert.equal(typeof half, "function");',
  "expect(half).toBeInstanceOf(Function);",
  "expect(old(1)).toBe(1);",
  "expect.assertions(0);",
  "expect(half(4));",
  "if (false) expect(half(4)).toBe(2);",
  "await half(4).then((n) => expect(n).toBe(2)).catch(() => {});",
  "await half(4).catch((error) => expect(error).toBeDefined());",
  "let n; try { n = half(4); } catch { return; } expect(n).toBe(2);",
  'expect(() => half(4)).toThrow("not implemented");',
  "await assert.rejects(half(4), /Not yet implemented/);",
  "expect(() => half(4)).toBeDefined();",
  "expect(all.half).toBeDefined();",
  'expect(all).toHaveProperty("half");',
  'const loaded = await import("./half"); expect(typeof loaded.half).toBe("function");',
  'const { half: h } = await import("./half"); expect(h).toBeDefined();',
])("nothing is asserted by `%s`", (body) => {
  expect(asserts(body)).toBe(false);
});

test.each([
  "expect(half(4)).toBe(2);",
  "const result = await half(4); assert.ok(result);",
  "expect(half).toEqual({ factor: 2 });",
  "expect(() => half()).toThrow();",
  "const seen = []; half(4, seen); t.deepEqual(seen, [2]);",
  "let threw = false; try { half(); } catch { threw = true; } assert(threw);",
  'try { half(); assert.fail(); } catch (error) { assert.equal(error.code, "EMPTY"); }',
  "try { expect(half(4)).toBe(2); } finally { old(); }",
  'if (half(4) !== 2) throw new Error("wrong");',
  'render(half); screen.getByText("2");',
  'await request(half).get("/").expect(200);',
  "isHalf(4, 2);",
  "await half(4).then((n) => expect(n).toBe(2));",
  "half(4).then((n) => { expect(n).toBe(2); done(); }).catch(done);",
  "expect.assertions(1); await half().catch((error) => expect(error.code).toBe(1));",
  "await half().then(() => assert.fail()).catch((error) => assert.equal(error.code, 1));",
  "const error = await half().catch((error) => error); expect(error.code).toBe(1);",
  "expect(all.half(4)).toBeDefined();",
  "expect(half.table.four).toBeDefined();",
  'const loaded = await import("./half"); expect(loaded.half(4)).toBe(2);',
  "check(half);",
])("something is asserted by `%s`", (body) => {
  expect(asserts(body)).toBe(true);
});
