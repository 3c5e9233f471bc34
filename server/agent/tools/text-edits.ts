import { diffArrays } from "diff";

// Edits work on a file's bytes, held one to a character. Whatever they don't touch stays as it was: a byte-order mark,
// mixed line endings, even text that is not UTF-8.
const asBytes = (text: string): string => Buffer.from(text).toString("latin1");
const linesOf = (text: string): string[] => text.split(/\r?\n/);
const BYTE_ORDER_MARK = asBytes("\uFEFF");

export type Replacement = { bytes: Buffer; line: number } | { matches: number };

/** Replaces a passage that occurs exactly once, however its lines end. */
export function replacePassage(file: Buffer, oldText: string, newText: string): Replacement {
  const content = file.toString("latin1");
  const plain = content.replaceAll("\r\n", "\n");
  const wanted = linesOf(asBytes(oldText)).join("\n");
  const starts: number[] = [];
  for (let at = plain.indexOf(wanted); at !== -1; at = plain.indexOf(wanted, at + 1)) starts.push(at);
  const [start] = starts;
  if (start === undefined || starts.length > 1) return { matches: starts.length };

  const updated = plain.slice(0, start) + linesOf(asBytes(newText)).join("\n") + plain.slice(start + wanted.length);
  return { bytes: withLineEndingsOf(content, updated), line: plain.slice(0, start).split("\n").length };
}

/** New content for a file, in the old content's conventions. */
export function rewrite(file: Buffer, newText: string): Buffer {
  const content = file.toString("latin1");
  const mark = content.startsWith(BYTE_ORDER_MARK) && !newText.startsWith("\uFEFF") ? BYTE_ORDER_MARK : "";
  return withLineEndingsOf(content, mark + linesOf(asBytes(newText)).join("\n"));
}

/** Lines that stay keep their own ending, and new ones take their neighbour's. */
function withLineEndingsOf(original: string, updated: string): Buffer {
  const endings = original.match(/\r?\n/g) ?? [];
  const lines = updated.split("\n");
  if (new Set(endings).size <= 1) return Buffer.from(lines.join(endings[0] ?? "\n"), "latin1");

  let originalLine = 0;
  const ended = diffArrays(linesOf(original), lines).flatMap(({ value, added, removed }) => {
    const first = originalLine;
    if (!added) originalLine += value.length;
    return removed
      ? []
      : value.map((line, index) => line + (endings[added ? Math.max(0, first - 1) : first + index] ?? endings.at(-1)));
  });
  return Buffer.from(ended.slice(0, -1).join("") + lines.at(-1), "latin1");
}
