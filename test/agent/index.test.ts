import { beforeAll, expect, test, vi } from "vitest";
import { outlineOf } from "../../server/agents/builtin/context/outline";
import { ProjectIndex } from "../../server/agents/builtin/index/project-index";
import { Clone } from "../../server/repository/clone";
import { temporaryFolder } from "../support/machine";
import { createRepository } from "../support/repository";

const FILES = {
  "src/money/round.ts": `/** Rounds half to even. */
export function roundCents(amount: number): number {
  return Math.round(amount * 100) / 100;
}
const unused = 1;
`,
  "src/money/index.ts": 'export * from "./round.js";\n',
  "src/invoice.ts": `\uFEFFimport { roundCents as round } from "./money";\r
import type { Customer } from "@/people/customer";\r
import send from "./mail.js";\r
import { parse } from "zod";\r
export class Invoice {\r
  totalWithDiscount(customer: Customer): number {\r
    return round(customer.discount);\r
  }\r
  private deliver() {\r
    send(parse(this));\r
  }\r
}\r
`,
  "src/people/customer.ts": "interface Customer {\n  discount: number;\n}\nexport type { Customer };\n",
  "src/mail.ts": "// Versendet die Bestätigung.\nexport default function (letter: unknown) {}\n",
  "src/parse.ts": "// 住所を解析する\nexport const parse = (text: string): string[] => text.split(',');\n",
  "src/broken.ts": "export function (((",
  "packages/report/src/sum.ts":
    'import * as money from "../../../src/money/round";\nexport const sum = () => money.roundCents(1);\n',
  "README.md": "Nothing.\n",
};

let repository, clone, index;
const at = ({ path, name }) => `${path} ${name}`;

async function indexOfHead() {
  await clone.fetch(repository.head());
  return ProjectIndex.of(clone, repository.head());
}

beforeAll(async () => {
  repository = createRepository(FILES);
  clone = await Clone.open(temporaryFolder("data"), repository.path);
  index = await indexOfHead();
});

test.each([
  ["Fix the rounding of cents", "src/money/round.ts roundCents"],
  ["Исправьте roundCents, пожалуйста", "src/money/round.ts roundCents"],
  ["请修复totalWithDiscount的错误", "src/invoice.ts Invoice"],
  ["住所の解析を直してください", "src/parse.ts parse"],
  ["Die BESTATIGUNG kommt doppelt", "src/mail.ts "],
])("%s", (goal, best) => {
  expect(at(index.search(goal)[0])).toBe(best);
});

test("what scores low is left out, and a goal that matches nothing still gets the list of files", () => {
  expect(index.search("Make totalWithDiscount return a number").map(({ lines }) => lines)).toEqual([[6, 8]]);
  expect(outlineOf(index, "Сделайте лучше").split("\n").sort()).toEqual(Object.keys(FILES).sort());
  expect(outlineOf(index, "Round half to even")).toMatch(
    /^src\/money\/round.ts\n {2}lines 1-4: export function roundCents\(amount: number\): number\n/,
  );
});

test("imports are followed through barrels, aliases, defaults and namespaces, and never into a package", () => {
  expect(index.definitionsUsedBy("src/invoice.ts").map(({ signature }) => signature)).toEqual([
    "export function roundCents(amount: number): number",
    "interface Customer { discount: number; }",
    "export default function (letter: unknown)",
  ]);
  expect(index.callersOf(["src/money/round.ts"]).map(at)).toEqual([
    "packages/report/src/sum.ts sum",
    "src/invoice.ts Invoice",
  ]);
});

test("only a blob that is new is read", async () => {
  repository.commit({
    "src/new.ts": "export const fresh = 1;\n",
    "src/moved.ts": FILES["src/parse.ts"],
    "src/parse.ts": null,
  });
  const read = vi.spyOn(clone, "readFiles");

  const later = await indexOfHead();

  expect(read.mock.calls.flatMap(([, paths]) => paths)).toEqual(["src/new.ts"]);
  expect(later.search("住所").map(at)).toEqual(["src/moved.ts parse"]);
});
