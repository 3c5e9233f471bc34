import { distance } from "fastest-levenshtein";

const LINES_COMPARED = 8;
const CHARACTERS_COMPARED = 160;
const MOST_SHOWN = 20;
const LEAST_LIKENESS = 0.4;

/** The lines of a file that are most like a passage which it lacks, or null if none come close. */
export function nearestText(text: string, passage: string): { line: number; text: string } | null {
  const compared = (line: string): string => line.trim().slice(0, CHARACTERS_COMPARED);
  const lines = text.split("\n");
  const wanted = passage.trim().split("\n");
  const have = lines.map(compared);
  const want = wanted.slice(0, LINES_COMPARED).map(compared);
  const size = want.join("").length;

  let best = { at: -1, likeness: LEAST_LIKENESS };
  for (let at = 0; at < have.length; at++) {
    // A passage may begin or end within a line, so the characters that a line has beyond it count for little.
    const edits = want.reduce((sum, line, offset) => {
      const other = have[at + offset] ?? "";
      return sum + distance(line, other) - 0.8 * Math.max(0, other.length - line.length);
    }, 0);
    if (1 - edits / size > best.likeness) best = { at, likeness: 1 - edits / size };
  }
  if (best.at < 0) return null;
  return { line: best.at + 1, text: lines.slice(best.at, best.at + Math.min(wanted.length, MOST_SHOWN)).join("\n") };
}
