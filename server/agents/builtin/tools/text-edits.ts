import { diffArrays } from "diff";

// Edits work on a file's bytes, held one to a character. Whatever they don't touch stays as it was: a byte-order mark,
// mixed line endings, even text that is not UTF-8.
const asBytes = (text: string): string => Buffer.from(text).toString("latin1");
const linesOf = (text: string): string[] => text.split(/\r?\n/);
const BYTE_ORDER_MARK = asBytes("\uFEFF");

export type Replacement =
  | { bytes: Buffer; line: number }
  /** The lines at which the passage was found, if not once. */
  | { matches: number[] };

/** Replaces a passage that occurs exactly once: as given or, failing that, with other indentation. */
export function replacePassage(file: Buffer, oldText: string, newText: string): Replacement {
  const content = file.toString("latin1");
  const mark = content.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  const plain = content.slice(mark.length).replaceAll("\r\n", "\n");
  const linesIn = (text: string): string[] => linesOf(asBytes(text.replace(/^\uFEFF/, "")));
  const wanted = linesIn(oldText);
  const given = linesIn(newText);
  const exact = exactMatches(plain, wanted.join("\n"), given.join("\n"));
  const matches = exact.length > 0 ? exact : looseMatches(plain.split("\n"), wanted, given);
  const [match] = matches;
  if (!match || matches.length > 1) return { matches: matches.map(({ line }) => line) };
  return { bytes: withLineEndingsOf(content, mark + match.updated()), line: match.line };
}

interface Match {
  line: number;
  updated: () => string;
}

function exactMatches(text: string, wanted: string, given: string): Match[] {
  const matches: Match[] = [];
  let line = 1;
  let counted = 0;
  for (let at = wanted ? text.indexOf(wanted) : -1; at !== -1; at = text.indexOf(wanted, at + 1)) {
    line += text.slice(counted, at).split("\n").length - 1;
    counted = at;
    matches.push({ line, updated: () => text.slice(0, at) + given + text.slice(at + wanted.length) });
  }
  return matches;
}

// Not `trim`, which takes some bytes of UTF-8 for spaces.
const indentOf = (line: string): string => /^[ \t]*/.exec(line)?.[0] ?? "";
const bare = (line: string): string => line.slice(indentOf(line).length).replace(/(?<![ \t])[ \t]+$/, "");

/** Whole lines that differ only in the spaces around them. The new lines are indented as the file is. */
function looseMatches(lines: readonly string[], oldLines: readonly string[], newLines: readonly string[]): Match[] {
  const wanted = [...oldLines];
  const given = [...newLines];
  for (const end of [0, -1]) {
    while (wanted.length > 0 && !bare(wanted.at(end) ?? "")) {
      wanted.splice(end, 1);
      if (!bare(given.at(end) ?? "")) given.splice(end, 1);
    }
  }
  const have = lines.map(bare);
  const want = wanted.map(bare);
  return have.flatMap((_, at) => {
    if (want.length === 0 || !want.every((line, offset) => line === have[at + offset])) return [];
    const updated = (): string => {
      const indented = reindent(given, wanted, lines.slice(at, at + want.length));
      return lines.toSpliced(at, want.length, ...indented).join("\n");
    };
    return [{ line: at + 1, updated }];
  });
}

/** `written` and `actual` are the same lines, as the model indented them and as the file does. */
function reindent(given: readonly string[], written: readonly string[], actual: readonly string[]): string[] {
  const pairs = written.flatMap((line, at) =>
    bare(line) ? [{ from: indentOf(line).length, to: indentOf(actual[at] ?? "") }] : [],
  );
  const [first = { from: 0, to: "" }] = pairs;
  const other = pairs.find(({ from }) => from !== first.from);
  const unit = pairs.some(({ to }) => to.includes("\t")) ? "\t" : " ";
  const usualScale =
    unit === "\t" && first.from > 0 && !written.join().includes("\t") ? first.to.length / first.from : 1;
  const scale = other ? (other.to.length - first.to.length) / (other.from - first.from) : usualScale;
  return given.map((line) => {
    if (!bare(line)) return "";
    // A line that stays is left as it is, even if the model flattened the passage.
    const same = written.indexOf(line);
    if (same >= 0 && same === written.lastIndexOf(line)) return actual[same] ?? line;
    const width = indentOf(line).length;
    const guess = unit.repeat(Math.max(0, Math.round(first.to.length + (width - first.from) * scale)));
    const known = written.length === given.length ? pairs[given.filter(bare).indexOf(line)] : undefined;
    return (
      (known?.from === width ? known.to : (pairs.find(({ from }) => from === width)?.to ?? guess)) + line.slice(width)
    );
  });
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
