import { afterAll, beforeAll, expect, test } from "vitest";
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
