import { PASS_MARK } from "../output";

/** A line of a red command's output that may name a fault. */
export interface Complaint {
  /** The same wherever the fault's line moves, and however long the command took. */
  key: string;
  text: string;
}

const TIME = /\(?\b\d[\d.,]{0,30}\s?(m?s|µs)\b\)?/g;

const NO_COMPLAINT = [
  PASS_MARK,
  // What TAP adds to every test.
  /^\s*duration_ms:/,
  // Source lines around a fault, which change with every edit nearby.
  /^\s*(>\s*)?(\d+\s*)?[|│┃]|^\s*\d+:\s/,
  /^\s*at .*:\d+/,
  // Totals, which are compared as numbers.
  /^\W*(Found )?\d+ (problem|error|warning|test|pass|fail|pending|skip)/i,
];
/** A row of dots, say. */
const NO_WORDS = /^[^\p{L}]*$/u;

/** `isFile` tells the headings under which ESLint and its like list each file's faults. */
export function complaintsIn(lines: readonly string[], isFile: (path: string) => boolean): Complaint[] {
  let heading = "";
  return fromMochaSummary(lines).flatMap((line) => {
    const title = line.trim().replace(/:\d+(:\d+)?$/, "");
    if (isFile(title) && title !== heading) {
      heading = title;
      return [{ key: title, text: title }];
    }
    if (!/^\s/.test(line)) heading = "";
    if (NO_WORDS.test(line) || NO_COMPLAINT.some((pattern) => pattern.test(line))) return [];
    const wording = line
      .replace(TIME, "")
      // Digits within a word belong to a name, such as a file's or a rule's.
      .replace(/(?<![\p{L}\d_-])\d+/gu, "#")
      .replace(/(# \p{L}+?)s\b/gu, "$1")
      .replace(/\s+/g, " ")
      .trim();
    return [{ key: heading ? `${heading}: ${wording}` : wording, text: heading ? `${heading}: ${line.trim()}` : line }];
  });
}

/** mocha lists every failure after its totals. Before them are titles and logs, to which any new test adds. */
export function fromMochaSummary(lines: readonly string[]): readonly string[] {
  const start = lines.findIndex((line) => /^\s*\d+ passing\b/.test(line));
  const isRed = start !== -1 && lines.slice(start + 1, start + 3).some((line) => /^\s*\d+ failing$/.test(line));
  return isRed ? lines.slice(start) : lines;
}

/** The lines in which a runner gives expected and actual values. Complaints are compared without their numbers. */
export function valuesIn(lines: readonly string[]): string[] {
  return fromMochaSummary(lines)
    .filter((line) => /\b(expected|actual|received)\b|\s!==?\s|^\s*[+-] ?\S*\d/i.test(line))
    .filter((line) => !NO_COMPLAINT.some((pattern) => pattern.test(line)))
    .map((line) =>
      line
        .replace(TIME, "")
        .replace(/:(?<=\.\w+:)\d+(:\d+)?|^\s*(not ok )?\d+(\)| -)/g, "")
        .trim(),
    );
}

/** The complaints that the base's output doesn't account for. A complaint made twice needs two of its kind. */
export function newComplaints(baseKeys: readonly string[], complaints: readonly Complaint[]): Complaint[] {
  const left = new Map<string, number>();
  for (const key of baseKeys) left.set(key, (left.get(key) ?? 0) + 1);
  return complaints.filter(({ key }) => {
    const remaining = left.get(key) ?? 0;
    left.set(key, remaining - 1);
    return remaining <= 0;
  });
}
