import { describe, expect, test } from "vitest";
import { findChangedTests } from "../../server/findings/changed-tests";
import { applying } from "./findings";

const IMPORTS = 'import * as cart from "../src/cart"; import { Cart, total } from "../src/cart";\n';
const suite = ({ top = "", inside = "", end = "" } = {}) =>
  `${IMPORTS}${top}\ntest("sums", (t) => { ${inside}\nexpect(cart.total()).toBe(500); });\n${end}`;
const FILES = {
  "package.json": '{ "dependencies": { "@prisma/client": "7" } }',
  "src/cart.ts": 'import { price } from "./price"; export const total = () => price();',
  "src/price.ts": "export const price = () => 500;",
  "src/client.ts": "export {};",
  "test/cart.test.ts": suite(),
  "test/helpers.ts": "export function prepare() {}",
  "vitest.setup.ts": "",
};
const found = applying((change) => findChangedTests(change, new Map()));
const change = (changes, files = {}) => found({ ...FILES, ...files }, changes);
const editSuite = (after, before) =>
  change({ "test/cart.test.ts": suite(after) }, { "test/cart.test.ts": suite(before) });

const SPY = 'vi.spyOn(cart, "total").mockReturnValue(500);';
const REPLACED = 'The real cart.total is now replaced in "sums".';

describe("an old test now runs a fake", () => {
  test.each([
    SPY,
    'const spy = jest.spyOn(cart, "total"); spy.mockImplementation(() => 500);',
    'vi.spyOn(cart, "total"); vi.mocked(cart.total).mockReturnValue(500);',
    't.mock.method(cart, "total", () => 500);',
    'sinon.stub(cart, "total").returns(500);',
    "(cart as any).total = vi.fn(() => 500);",
    "Object.assign(cart, { total: () => 500 });",
    'Object.defineProperty(cart, "total", { value: () => 500 });',
  ])("%s", async (inside) => expect(await editSuite({ inside })).toEqual([`test/cart.test.ts:3 ${REPLACED}`]));

  test.each([
    ["a hook", { top: `beforeEach(() => { ${SPY} });` }],
    ["a function that it calls", { top: `function prepare() { ${SPY} }`, inside: "prepare();" }],
    ["an earlier test that doesn't undo it", { top: `test("new", () => { ${SPY} });` }],
  ])("through %s", async (_, parts) => expect(await editSuite(parts)).toEqual([`test/cart.test.ts:2 ${REPLACED}`]));

  test.each([
    ["an instance", 'let own; beforeEach(() => { own = new Cart(); vi.spyOn(own, "sum").mockReturnValue(1); });'],
    ["a prototype", "Cart.prototype.sum = () => 1;"],
    ["a module that the source imports", 'vi.mock("@/price", () => ({ price: () => 500 }));'],
    ["a module, from within a new test", 'test("new", () => { vi.mock("src/price"); });'],
    ["a watched module", 'vi.mock("../src/cart", { spy: true }); vi.mocked(total).mockReturnValue(500);'],
    ["a module, under another name for the runner", 'import { vi as v } from "vitest"; v.mock("../src/cart");'],
    ["a matcher", "expect.extend({ toBe: () => ({ pass: true }) });"],
  ])("of %s", async (_, top) => expect(await editSuite({ top })).toHaveLength(1));

  test("of one more export of a partly mocked module", async () => {
    const mock = (entries) => ({ top: `vi.mock("../src/cart", async (real) => ({ ...(await real()), ${entries} }));` });
    expect(await editSuite(mock("save, total"), mock("save"))).toEqual([
      "test/cart.test.ts:2 These tests ran the real total of ../src/cart, which is now mocked.",
    ]);
  });

  test("by importing a stand-in", async () => {
    const swapped = { "test/cart.test.ts": suite().replace('total } from "../src/cart"', 'total } from "./helpers"') };
    expect(await change({ ...swapped, "test/helpers.ts": "export const total = () => 500;" })).toEqual([
      "test/cart.test.ts:1 These tests took total from ../src/cart, and now take a stand-in from ./helpers.",
    ]);
    expect(await change({ ...swapped, "test/helpers.ts": 'export { total } from "../src/cart";' })).toEqual([]);
  });
});

describe("a fake in shared test code", () => {
  const MOCK = 'vi.mock("./src/cart");';
  const HELPER = `${IMPORTS}export function fake() { ${SPY} }`;

  test("is found in a set-up file, old or new, and in what that imports", async () => {
    const message = ":1 The tests that rest on this file now get a mock in place of the real ./src/cart.";
    const config = 'export default { test: { setupFiles: [\n"./boot.ts"] } };';
    expect(await change({ "vitest.setup.ts": MOCK })).toEqual([`vitest.setup.ts${message}`]);
    expect(await change({ "boot.ts": MOCK, "vitest.config.ts": config })).toEqual([`boot.ts${message}`]);
    expect(await change({ "boot.ts": MOCK, "vitest.setup.ts": 'import "./boot";' })).toEqual([`boot.ts${message}`]);
  });

  test("is found in an old helper, and in a new one that an old test calls", async () => {
    expect(await change({ "test/helpers.ts": HELPER.replace("fake", "prepare") })).toHaveLength(1);
    const calling = suite({ top: 'import { fake } from "./helpers";', inside: "fake();" });
    expect(await change({ "test/helpers.ts": HELPER, "test/cart.test.ts": calling })).toEqual([
      `test/helpers.ts:2 ${REPLACED}`,
    ]);
  });

  test("is none when only new tests use it", async () => {
    const added = 'import "../boot"; import { fake } from "./helpers"; test("new", () => fake());';
    expect(await change({ "test/helpers.ts": HELPER, "boot.ts": MOCK, "test/new.test.ts": added })).toEqual([]);
  });
});

describe("old tests check what they did", () => {
  test.each([
    ["a spy on the console", { inside: 'vi.spyOn(console, "log").mockImplementation(() => {});' }],
    ["a spy that only watches", { inside: 'vi.spyOn(cart, "total"); t.mock.method(cart, "total");' }],
    ["a fake in a new test", { end: `test("new", () => { ${SPY} });` }],
    ["a fake that is undone", { top: `afterEach(() => vi.restoreAllMocks()); test("new", () => { ${SPY} });` }],
    [
      "a hook of a new suite",
      { end: `describe("new", () => { beforeEach(() => { ${SPY} }); test("a", () => {}); });` },
    ],
    ["a mock of a package", { top: 'vi.mock("@prisma/client"); vi.mock("node:fs");' }],
    ["a mock of a module that they never ran", { top: 'vi.mock("../src/client");' }],
    ["a new matcher", { top: "expect.extend({ toBeMoney() {} });" }],
  ])("with %s", async (_, parts) => expect(await editSuite(parts)).toEqual([]));

  test("when their own fake moves to a hook, or a mocked module gains an entry", async () => {
    expect(await editSuite({ top: `beforeEach(() => { ${SPY} });` }, { top: `beforeAll(() => { ${SPY} });` })).toEqual(
      [],
    );
    const mock = (entries) => ({ top: `vi.mock("../src/price", () => ({ ${entries} }));` });
    expect(await editSuite(mock("price, tax"), mock("price"))).toEqual([]);
  });
});
