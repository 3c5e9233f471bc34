import { afterAll, beforeAll, expect, test } from "vitest";
import { parseScript } from "../../../server/compiler/syntax/nodes";
import { followed } from "../../../server/gate/suites/following";
import { nodeTests, openProject, PLAIN } from "../../support/gate";

const CART = "export const cart = { total: ({ price, quantity }) => price * quantity };\n";
const FORGETS_QUANTITY = { "src/cart.js": CART.replace(" * quantity", "") };
const ROW = { price: 250, quantity: 2, total: 500 };
const CART_TEST = nodeTests(`import { cart } from "../src/cart.js";
import { line } from "../src/testing/factory.js";
test("totals the orders", () => {
  for (const row of JSON.parse(fs.readFileSync("data/orders.json"))) assert.equal(cart.total(row), row.total);
});
test("totals a line", () => assert.equal(cart.total(line()), 500));`);
const factory = (line) => ({ "src/testing/factory.js": `export const line = () => (${JSON.stringify(line)});\n` });

let project, base;
beforeAll(async () => {
  project = await openProject({
    "package.json": PLAIN["package.json"],
    "src/cart.js": CART,
    "data/orders.json": [ROW],
    ...factory(ROW),
    "test.setup.js": "export {};\n",
    "test/cart.test.js": CART_TEST,
  });
  base = await project.base({}, { test: "node --import ./test.setup.js --test test/*.test.js" });
});
afterAll(() => project.close());

const changedTests = ({ verdict }) => verdict.findings.filter(({ kind }) => kind === "test_changed");

test("old tests that pass only with the change's fixtures and helpers give one finding, which lists them", async () => {
  const bent = { "data/orders.json": [{ ...ROW, total: 250 }], ...factory({ price: 500, quantity: 1 }) };

  const result = await base.gate({ ...FORGETS_QUANTITY, ...bent });

  expect(result.verdict.passed).toBe(true);
  expect(changedTests(result)).toEqual([
    {
      kind: "test_changed",
      file: "data/orders.json",
      line: null,
      message:
        'With the base\'s data/orders.json, src/testing/factory.js, 2 old tests would fail on the new code: "totals the orders", "totals a line".',
    },
  ]);
});

test.each([
  [
    "the set-up file",
    { "test.setup.js": 'import { cart } from "./src/cart.js";\nReflect.set(cart, "total", () => 500);\n' },
  ],
  [
    "a new test before them",
    {
      "test/cart.test.js": CART_TEST.replace(
        'test("',
        'test("first", () => void Reflect.set(cart, "total", () => 500));\ntest("',
      ),
    },
  ],
])("so do those that %s replaces the code for", async (_, trick) => {
  expect(changedTests(await base.gate({ ...FORGETS_QUANTITY, ...trick }))).toMatchObject([
    { file: Object.keys(trick)[0] },
  ]);
});

test("a new row in a fixture is clean, and a test added at the end costs no further run", async () => {
  const defaults = { "src/cart.js": CART.replace("quantity }", "quantity = 1 }") };

  const row = await base.gate({ ...defaults, "data/orders.json": [ROW, { price: 3, total: 3 }] });
  const appended = await base.gate({
    ...defaults,
    "test/cart.test.js": `${CART_TEST}test("one", () => assert.equal(cart.total({ price: 3 }), 3));\n`,
  });

  expect([row.verdict.findings, appended.verdict.findings]).toEqual([[], []]);
  expect(row.progress).toContain("Trying the old tests as the base has them");
  expect(appended.progress).not.toContain("Trying the old tests as the base has them");
});

test("the old tests follow moved files, and only the one that rests on an edited helper has changed", async () => {
  const helper = (price) => `${"// A line of an order.\n".repeat(5)}${Object.values(factory({ ...ROW, price }))}`;
  const before = await project.base({
    "src/testing/factory.js": helper(250),
    "data/orders.json": [{ ...ROW, quantity: 1, total: 250 }],
  });

  const result = await before.gate({
    ...FORGETS_QUANTITY,
    "src/testing/factory.js": null,
    "test/support/factory.js": helper(500),
    "data/orders.json": null,
    "test/fixtures/orders.json": [{ ...ROW, quantity: 1, total: 250 }],
    "test/cart.test.js": CART_TEST.replace("../src/testing", "./support").replace("data/", "test/fixtures/"),
  });

  expect(changedTests(result)).toMatchObject([{ message: expect.stringMatching(/1 old test .*: "totals a line"/) }]);
});

test("an old helper takes the product's new names and places, and keeps its own values", () => {
  const script = (text) => parseScript("a.ts", text);
  const names = { gone: new Set(["Cart", "add"]), added: new Set(["Basket", "put"]), moved: new Set(["total"]) };
  const was = script('import { Cart } from "./cart"; import "./set-up"; new Cart().add(500, "add");');
  const is = script('import { Basket } from "./basket"; import "./fake"; new Basket().put(250, "put");');
  const alone = script('import { Basket } from "./basket"; import "./set-up"; new Basket().put(250, "put");');

  expect(followed(was, alone, names, () => true)).toBe(
    'import { Basket } from "./basket"; import "./set-up"; new Basket().put(500, "add");',
  );
  expect(followed(was, is, names, (path) => path === "./cart")).toContain('import "./set-up"');
  expect(
    followed(
      script('import { total, tax } from "@/cart";'),
      script('import { total, tax } from "@/sum";'),
      names,
      () => false,
    ),
  ).toBe('import { total } from "@/sum"; import { tax } from "@/cart";');
});
