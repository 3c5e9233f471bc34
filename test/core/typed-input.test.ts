import { expect, test } from "vitest";
import { z } from "zod";
import { faultsOfIssues } from "../../server/core/base/faults";
import { readDay } from "../../server/core/base/typed-day";
import { readNumber, whyAmbiguous } from "../../server/core/base/typed-number";
import { readFilter } from "../../server/core/views/read-filter";

test("numbers are taken as people type them", () => {
  const typed = {
    ...{ "100,000": 100_000, "1 000 000": 1e6, "1,234.50": 1234.5, "100k": 100_000, "1.1M": 1_100_000 },
    ...{ $5: 5, "$ 0.30": 0.3, "5 USD": 5, " 3 ": 3, ".5": 0.5, "-2": -2, "3.125": 3.125, "1e-7": 1e-7 },
  };

  expect(Object.keys(typed).map(readNumber)).toEqual(Object.values(typed));
});

test("what could be two numbers is refused as such, and what is none is refused too", () => {
  for (const text of ["1,5", "0,500", "1,00", "1.000,5", "100.000", "1.500.000"])
    expect([text, readNumber(text), whyAmbiguous(text)]).toEqual([text, null, expect.stringContaining("two ways")]);
  for (const text of ["", "$", "k", ".", "e5", "many", "0x10", "1 5", "€5", "1e999", "Infinity"])
    expect([text, readNumber(text), whyAmbiguous(text)]).toEqual([text, null, null]);
});

test("a date is taken in any order that leaves no doubt", () => {
  for (const text of ["2026-1-25", "2026/01/25", "25.1.2026", "1/25/2026", "25 Jan 2026", "January 25th, 2026"])
    expect([text, readDay(text)]).toEqual([text, "2026-01-25"]);
  expect(readDay("5 May 2026")).toBe("2026-05-05");
  for (const text of ["1/5/2026", "2026-02-30", "2026-13-01", "1/5/26", "25 foo 2026", "yesterday"])
    expect([text, readDay(text)]).toEqual([text, null]);
});

test("a bad filter is named, and drops no other", () => {
  expect(readFilter({ q: "trim", from: "2026-02-30", to: "2026/3/1", status: "nice", before: "9" })).toEqual({
    filter: { q: "trim", to: "2026-03-01" },
    problems: [
      expect.stringMatching(/"from" is left out.*YYYY-MM-DD/),
      expect.stringMatching(/"status".*one of queued/),
    ],
  });
});

test("a schema that has no sentence of its own gets one of ours, for each field", () => {
  const schema = z.object({
    maxRuns: z.int().max(64),
    cost: z.number("Give a cost."),
    names: z.array(z.string().min(1)),
    prices: z.record(z.string().regex(/:/, "Name the provider."), z.number()),
    way: z.union([z.url(), z.boolean()]),
  });
  const input = { maxRuns: 100, cost: "1,5", names: [""], prices: { alpha: 1 }, way: 3 };

  expect(faultsOfIssues(schema.safeParse(input).error.issues, input)).toEqual([
    { path: ["maxRuns"], message: 'The value of "max runs" must be at most 64.' },
    { path: ["cost"], message: expect.stringMatching(/^"1,5" can be read in two ways/) },
    { path: ["names", "0"], message: `The value of "names" can't be empty.` },
    { path: ["prices", "alpha"], message: "Name the provider." },
    { path: ["way"], message: 'The value of "way" is not in a form that Holdpoint knows.' },
  ]);
});
