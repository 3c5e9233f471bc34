import { PASS_MARK } from "../output";
import { fromMochaSummary } from "./complaints";

/** What a red command counts, such as `{ error: 25, warning: 3 }`. It may print only the first few of them. */
export type Totals = Record<string, number>;

const NOUN = String.raw`problem|error|warning|issue|violation|diagnostic|offen[cs]e|finding|lint message|fail|more|hidden|omitted|not shown`;
/** "25 errors", "3 tests failed", "… and 5 more". A position such as `12:5  error` is no count. */
const NUMBER_FIRST = new RegExp(String.raw`(?<![\w:.-])(\d+(?:,\d{3})*) (?:\p{L}+ )?(${NOUN})`, "giu");
/** "Errors: 25", "# fail 3", "Diagnostics not shown: 5". */
const NUMBER_LAST = new RegExp(
  String.raw`\b(${NOUN}|total)\p{L}*(?:(?: \p{L}+){0,2}[:=])? (\d+)(?=[.,;)]?(?: [^\d]|$))`,
  "giu",
);
/** "Showing 20 of 25", "issues found in 9 files". */
const IN_A_PHRASE = /\b(?:(showing)(?: \p{L}+){0,2} \d+(?: out)? of|(found in)) (\d+)/giu;
/** Source lines, and complaints that have a place, hold numbers of every sort. */
const NOT_A_TOTAL = /^\s*(>\s*)?(\d+\s*)*[|│┃]|\d:\d|[(:=]\d+,\w|\.\w+:\d/;

export function totalsIn(lines: readonly string[]): Totals {
  const totals: Totals = {};
  for (const line of fromMochaSummary(lines).filter(
    (each) => each.length < 200 && !PASS_MARK.test(each) && !NOT_A_TOTAL.test(each),
  )) {
    const counts = [
      ...[...line.matchAll(NUMBER_FIRST)].map(([, amount, noun]) => ({ amount, noun })),
      ...[...line.matchAll(NUMBER_LAST)].map(([, noun, amount]) => ({ amount, noun })),
      ...[...line.matchAll(IN_A_PHRASE)].map(([, shown, found, amount]) => ({ amount, noun: shown ?? found })),
    ];
    for (const { amount = "", noun = "" } of counts) {
      const key = noun.toLowerCase();
      // A runner's total grows with each new test.
      if (key === "total" && /test|pass|suite|spec/i.test(line)) continue;
      totals[key] = (totals[key] ?? 0) + Number(amount.replaceAll(",", ""));
    }
  }
  return totals;
}

/** The first count that has grown. */
export function grownTotal(base: Totals, now: Totals): { before: number; after: number } | undefined {
  return Object.entries(now)
    .map(([noun, after]) => ({ before: base[noun] ?? 0, after }))
    .find(({ before, after }) => after > before);
}
