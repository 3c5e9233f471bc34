import { z } from "zod";

const MONTHS = "january february march april may june july august september october november december".split(" ");

/** Takes "2026-1-5", "2026/01/05", "5 Jan 2026" and "25.1.2026", and gives YYYY-MM-DD. Null for "1/5/2026", which is two days. */
export function readDay(text: string): string | null {
  const parts = text.toLowerCase().match(/\d+|[a-z]{3,}/g) ?? [];
  const year = [parts[0], parts[2]].find((part) => /^\d{4}$/.test(part ?? ""));
  if (parts.length !== 3 || !year) return null;
  const rest = parts.toSpliced(parts.indexOf(year), 1);
  const named = rest.findIndex((part) => MONTHS.some((month) => month.startsWith(part)));
  const [one = 0, other = 0] = rest.map(
    (part) => Number(part) || MONTHS.findIndex((name) => name.startsWith(part)) + 1,
  );
  const monthFirst = named === 0 || (named < 0 && (parts[0] === year || other > 12 || one === other));
  if (!monthFirst && named < 0 && one <= 12) return null;
  const [month, day] = monthFirst ? [one, other] : [other, one];
  const date = [year, month, day].map((part) => String(part).padStart(2, "0")).join("-");
  return z.iso.date().safeParse(date).data ?? null;
}
