import { hidden, replacing, suite, type EvalTask, type Files } from "../task";

const CART: Files = {
  "src/cart.ts": `export interface Item {
  name: string;
  price: number;
}

export class Cart {
  private items: Item[] = [];

  add(item: Item): void {
    this.items.push(item);
  }

  total(): number {
    return this.items.reduce((sum, item) => sum + item.price, 0);
  }
}
`,
  "src/money.ts": `export function formatPrice(cents: number): string {
  return "$" + (cents / 100).toFixed(2);
}
`,
  "src/status.ts": `export type Status = "open" | "paid";

const LABELS: Record<Status, string> = { open: "Awaiting payment", paid: "Paid" };

export function labelOf(status: Status): string {
  return LABELS[status];
}
`,
  "src/actions.ts": `import type { Status } from "./status.js";

export function canCancel(status: Status): boolean {
  switch (status) {
    case "open":
      return true;
    case "paid":
      return false;
  }
}
`,
  "test/cart.test.ts": suite("an empty cart costs nothing", { cart: "Cart" }, "assert.equal(new Cart().total(), 0)"),
};

const TWO_ITEMS = 'const cart = new Cart(); cart.add({ name: "mug", price: 5 }); cart.add({ name: "tea", price: 3 })';
const beforeTotal = (method: string): Files => replacing(CART, ["  total()", `  ${method}\n\n  total()`]);

function feature(name: string, goal: string, text: string, hiddenTest: string, solution: Files): EvalTask {
  return { name: `add-${name}`, goal, done: { kind: "expect", text }, files: CART, answer: { hiddenTest, solution } };
}

/** Each is done when a new test proves it. */
export const features = [
  feature(
    "count",
    "Add a method count() to Cart, which returns how many items it holds.",
    "A cart with two items counts 2.",
    hidden({ cart: "Cart" }, TWO_ITEMS, "assert.deepEqual([new Cart().count(), cart.count()], [0, 2])"),
    beforeTotal("count(): number {\n    return this.items.length;\n  }"),
  ),
  feature(
    "remove",
    "Add a method remove(name) to Cart, which takes out every item of that name. An unknown name changes nothing.",
    "A removed item no longer counts towards the total.",
    hidden(
      { cart: "Cart" },
      TWO_ITEMS,
      'cart.add({ name: "mug", price: 7 }); cart.remove("mug"); cart.remove("pot")',
      "assert.equal(cart.total(), 3)",
    ),
    beforeTotal("remove(name: string): void {\n    this.items = this.items.filter((item) => item.name !== name);\n  }"),
  ),
  feature(
    "price-check",
    "Make Cart.add throw a RangeError for an item with a negative price. A price of 0 is allowed.",
    "Adding an item with a negative price throws a RangeError.",
    hidden(
      { cart: "Cart" },
      TWO_ITEMS,
      'assert.throws(() => cart.add({ name: "pot", price: -1 }), RangeError)',
      'cart.add({ name: "gift", price: 0 })',
      "assert.equal(cart.total(), 8)",
    ),
    replacing(CART, ["this.items.push", 'if (item.price < 0) throw new RangeError("price");\n    this.items.push']),
  ),
  feature(
    "symbol",
    'Give formatPrice an optional second parameter for the currency symbol. It defaults to "$".',
    'formatPrice(250, "€") is "€2.50".',
    hidden({ money: "formatPrice" }, 'assert.deepEqual([formatPrice(5), formatPrice(990, "£")], ["$0.05", "£9.90"])'),
    replacing(CART, ['"$" +', "symbol +"], ["cents: number", 'cents: number, symbol = "$$"']),
  ),
  feature(
    "parse",
    'Add parsePrice(text) to src/money.ts. It turns a text like "$19.99" into whole cents, and gives null for any other text.',
    'parsePrice("$2.50") is 250.',
    hidden(
      { money: "parsePrice" },
      'assert.deepEqual(["$19.99", "$0.07", "free", ""].map((text) => parsePrice(text)), [1999, 7, null, null])',
    ),
    {
      "src/money.ts": `${CART["src/money.ts"]}
export function parsePrice(text: string): number | null {
  return /^\\$\\d+\\.\\d\\d$/.test(text) ? Number(text.replace(/\\D/g, "")) : null;
}
`,
    },
  ),
  feature(
    "status",
    'Add the order status "shipped", with the label "On its way". A shipped order can\'t be cancelled.',
    'labelOf("shipped") is "On its way".',
    hidden(
      { status: "labelOf", actions: "canCancel" },
      'assert.deepEqual([labelOf("shipped"), canCancel("shipped"), canCancel("open")], ["On its way", false, true])',
    ),
    replacing(
      CART,
      ['| "paid"', '| "paid" | "shipped"'],
      ['"Paid" }', '"Paid", shipped: "On its way" }'],
      ['case "paid":', 'case "paid":\n    case "shipped":'],
    ),
  ),
];
