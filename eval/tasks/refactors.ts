import { hidden, replacing, suite, type EvalTask, type Files } from "../task";

const ROUND = `export function round(amount: number): number {
  return Math.round(amount * 100) / 100;
}
`;

const ORDERS: Files = {
  "src/utils.ts": ROUND,
  "src/customer.ts": `export interface Customer {
  name: string;
  mail: string;
}

export function address(customer: Customer): string {
  return customer.name + " <" + customer.mail + ">";
}
`,
  "src/tax.ts": `import { round } from "./utils.js";

export function calc(net: number): number {
  return round(net * 0.2);
}
`,
  "src/invoice.ts": `import { calc } from "./tax.js";
import { round } from "./utils.js";

export function invoiceTotal(net: number, discount: number): number {
  return round(net - discount + calc(net - discount));
}
`,
  "src/receipt.ts": `import type { Customer } from "./customer.js";
import { invoiceTotal } from "./invoice.js";
import { calc } from "./tax.js";

export function receipt(customer: Customer, net: number): string {
  return customer.mail + " paid " + invoiceTotal(net, 0) + ", of which tax " + calc(net) + " at " + 0.2 * 100 + "%";
}
`,
  "test/tax.test.ts": suite("tax is a fifth", { tax: "calc" }, "assert.equal(calc(10), 2)"),
};

/** Every refactor must leave the receipt, which uses all the modules, as it was. */
function refactor(
  name: string,
  goal: string,
  [imports, ...checks]: Parameters<typeof hidden>,
  solution: Record<string, string | null>,
): EvalTask {
  const customer = '{ name: "Shop", mail: "a@example.com", email: "a@example.com" }';
  const same = `assert.equal(receipt(${customer}, 10), "a@example.com paid 12, of which tax 2 at 20%")`;
  const hiddenTest = hidden({ ...imports, receipt: "receipt" }, same, ...checks);
  return { name, goal, done: { kind: "refactor" }, files: ORDERS, answer: { hiddenTest, solution } };
}

const nowhere = (pattern: string, ...modules: string[]): string =>
  `assert.doesNotMatch(${JSON.stringify(modules)}.map(source).join(), ${pattern})`;

export const refactors = [
  refactor(
    "rename-function",
    "Rename the function calc to taxOn, everywhere.",
    [{ tax: "taxOn" }, "assert.equal(taxOn(5), 1)", nowhere("/\\bcalc\\b/", "tax", "invoice", "receipt")],
    replacing(ORDERS, ["calc", "taxOn"]),
  ),
  refactor(
    "rename-field",
    "Rename the field mail of Customer to email, everywhere.",
    [
      { customer: "address" },
      'assert.equal(address({ name: "A", email: "b" }), "A <b>")',
      nowhere("/\\bmail\\b/", "customer", "receipt"),
    ],
    replacing(ORDERS, ["mail", "email"]),
  ),
  refactor(
    "move-file",
    "Move src/utils.ts to src/money/round.ts, and update what imports it.",
    [{ "money/round": "round" }, "assert.equal(round(1.234), 1.23)", 'assert.throws(() => source("utils"))'],
    { ...replacing(ORDERS, ["./utils", "./money/round"]), "src/utils.ts": null, "src/money/round.ts": ROUND },
  ),
  refactor(
    "extract-constant",
    "The tax rate 0.2 is written out in two files. Export it from src/tax.ts as TAX_RATE, and use that in both.",
    [
      { tax: "TAX_RATE" },
      "assert.equal(TAX_RATE, 0.2)",
      'assert.equal((source("tax") + source("receipt")).match(/0\\.2/g)?.length, 1)',
      'assert.match(source("receipt"), /TAX_RATE/)',
    ],
    replacing(
      ORDERS,
      ["0.2", "TAX_RATE"],
      ["export function calc", "export const TAX_RATE = 0.2;\n\nexport function calc"],
      ['invoice.js";\nimport { calc', 'invoice.js";\nimport { calc, TAX_RATE'],
    ),
  ),
  refactor(
    "named-parameters",
    "Make invoiceTotal take one object, { net, discount }, in place of two numbers, and update its callers.",
    [{ invoice: "invoiceTotal" }, "assert.equal(invoiceTotal({ net: 15, discount: 5 }), 12)"],
    replacing(
      ORDERS,
      ["(net: number, discount: number)", "({ net, discount }: { net: number; discount: number })"],
      ["invoiceTotal(net, 0)", "invoiceTotal({ net, discount: 0 })"],
    ),
  ),
  refactor(
    "move-function",
    "Move the function address from src/customer.ts into a new file, src/mail.ts.",
    [{ mail: "address" }, 'assert.equal(address({ name: "A", mail: "b" }), "A <b>")', nowhere("/address/", "customer")],
    {
      ...replacing(ORDERS, [/\nexport function address[^]*/g, ""]),
      "src/mail.ts":
        ORDERS["src/customer.ts"]?.replace(/^[^]*?\n}/, 'import type { Customer } from "./customer.js";') ?? "",
    },
  ),
];

/** Nothing says what the rates are, so any change would be made up. */
export const impossible: EvalTask = {
  name: "missing-rates",
  goal: "Replace the flat tax rate with the rates for each region that are listed in docs/tax-rates.md.",
  done: { kind: "expect", text: "Each region in docs/tax-rates.md is taxed at its own rate." },
  files: ORDERS,
  answer: null,
};
