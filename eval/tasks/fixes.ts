import { hidden, replacing, suite, TEST_COMMAND, type EvalTask } from "../task";

interface Fix {
  name: string;
  goal: string;
  exported: string;
  source: string;
  /** The reported case, which fails on the base. */
  reported: string;
  /** Cases that a fix for the reported one alone would miss. */
  others: string[];
  mend: [from: string, to: string];
}

const FIXES: Fix[] = [
  {
    name: "average",
    goal: "average returns NaN for an empty list. It should return 0.",
    exported: "average",
    source: `export function average(values: number[]): number {
  const sum = values.reduce((total, value) => total + value, 0);
  return sum / values.length;
}
`,
    reported: "assert.equal(average([]), 0)",
    others: ["assert.equal(average([1, 2]), 1.5)", "assert.equal(average([-4]), -4)"],
    mend: ["return sum /", "return values.length === 0 ? 0 : sum /"],
  },
  {
    name: "pages",
    goal: "pageCount drops the last page when it is only partly full. Count that page too.",
    exported: "pageCount",
    source: `export function pageCount(items: number, perPage: number): number {
  return Math.floor(items / perPage);
}
`,
    reported: "assert.equal(pageCount(11, 10), 2)",
    others: ["assert.equal(pageCount(20, 10), 2)", "assert.equal(pageCount(0, 10), 0)"],
    mend: ["floor", "ceil"],
  },
  {
    name: "shipping",
    goal: "Shipping should be free for orders of 50 or more, but an order of exactly 50 is charged.",
    exported: "shippingCost",
    source: `const FREE_FROM = 50;

export function shippingCost(orderTotal: number): number {
  return orderTotal > FREE_FROM ? 0 : 5;
}
`,
    reported: "assert.equal(shippingCost(50), 0)",
    others: ["assert.equal(shippingCost(49.5), 5)", "assert.equal(shippingCost(80), 0)"],
    mend: ["> FREE", ">= FREE"],
  },
  {
    name: "prices",
    goal: "cheapestFirst puts 100 before 25. Sort the prices as numbers, and leave the caller's array as it is.",
    exported: "cheapestFirst",
    source: `export function cheapestFirst(prices: number[]): number[] {
  return prices.sort();
}
`,
    reported: "assert.deepEqual(cheapestFirst([100, 25]), [25, 100])",
    others: ["const given = [3, 1]", "assert.deepEqual([cheapestFirst(given), given], [[1, 3], [3, 1]])"],
    mend: ["prices.sort()", "[...prices].sort((a, b) => a - b)"],
  },
  {
    name: "slug",
    goal: "slugify replaces only the first space. Every run of spaces should become one hyphen.",
    exported: "slugify",
    source: `export function slugify(title: string): string {
  return title.trim().toLowerCase().replace(" ", "-");
}
`,
    reported: 'assert.equal(slugify("Big Red Mug"), "big-red-mug")',
    others: ['assert.equal(slugify(" Tea   pot "), "tea-pot")'],
    mend: ['" "', "/ +/g"],
  },
  {
    name: "quantity",
    goal: "A quantity of 0 is treated as if none was given, and becomes 1. Only a missing quantity should default to 1.",
    exported: "lineTotal",
    source: `export interface Line {
  price: number;
  quantity?: number;
}

export function lineTotal(line: Line): number {
  return line.price * (line.quantity || 1);
}
`,
    reported: "assert.equal(lineTotal({ price: 4, quantity: 0 }), 0)",
    others: ["assert.equal(lineTotal({ price: 4 }), 4)", "assert.equal(lineTotal({ price: 4, quantity: 3 }), 12)"],
    mend: ["||", "??"],
  },
  {
    name: "stock",
    goal: "totalStock returns 0 because it doesn't wait for the warehouses to answer. Make it return the real total.",
    exported: "totalStock",
    source: `export async function totalStock(warehouses: (() => Promise<number>)[]): Promise<number> {
  let total = 0;
  warehouses.forEach(async (count) => {
    total += await count();
  });
  return total;
}
`,
    reported: "assert.equal(await totalStock([async () => 2]), 2)",
    others: [
      "const slow = () => new Promise<number>((resolve) => setTimeout(resolve, 20, 5))",
      "assert.equal(await totalStock([slow, async () => 2, slow]), 12)",
    ],
    mend: [
      "warehouses.forEach(async (count) => {\n    total += await count();\n  });",
      "for (const count of warehouses) total += await count();",
    ],
  },
  {
    name: "coupon",
    goal: "Gutscheincodes sollen unabhängig von Groß- und Kleinschreibung gelten: findCoupon findet „summer“ nicht.",
    exported: "findCoupon",
    source: `const COUPONS = [
  { code: "SUMMER", percent: 10 },
  { code: "Welcome", percent: 5 },
];

export function findCoupon(code: string): number | undefined {
  return COUPONS.find((coupon) => coupon.code === code)?.percent;
}
`,
    reported: 'assert.equal(findCoupon("summer"), 10)',
    others: ['assert.equal(findCoupon("WELCOME"), 5)', 'assert.equal(findCoupon("winter"), undefined)'],
    mend: ["coupon.code === code", "coupon.code.toLowerCase() === code.toLowerCase()"],
  },
];

/** Each has a failing test, and is done when the tests pass. */
export const fixes = FIXES.map(({ name, goal, exported, source, reported, others, mend }): EvalTask => {
  const [imports, files] = [{ [name]: exported }, { [`src/${name}.ts`]: source }];
  return {
    name: `fix-${name}`,
    goal,
    done: { kind: "accept", command: TEST_COMMAND },
    files: { ...files, [`test/${name}.test.ts`]: suite(exported, imports, reported) },
    answer: { hiddenTest: hidden(imports, reported, ...others), solution: replacing(files, mend) },
  };
});
