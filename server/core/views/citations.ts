// An answer cites code as path, path:line or path:from-to. Only the repository knows what a path is, since one may hold
// spaces and brackets, so these look for its paths in the text.

export interface Citation {
  path: string;
  /** "12" or "12-20". */
  lines?: string;
}

/** After a path: ":12", ":12:5", ":12-20" or "#L12-L20". */
const LINES = String.raw`(?:(?::L?|#L)(\d{1,9})(?::\d+|[-–]L?(\d{1,9}))?)?`;
/** A path is no citation where it is only the end or the start of a longer one. */
const BEFORE = String.raw`(?<![\p{L}\p{N}_./@-])(?:\./)?`;
const AFTER = String.raw`(?![\p{L}\p{N}_/]|[.-][\p{L}\p{N}])`;

/** A Markdown link's address may be percent-encoded. */
export function percentDecoded(text: string): string {
  return text.replace(/(?:%[0-9a-f]{2})+/gi, (run) =>
    new TextDecoder().decode(Uint8Array.from(run.slice(1).split("%"), (hex) => parseInt(hex, 16))),
  );
}

/** Those of `paths` that occur in the text at all. */
export function pathsIn(markdown: string, paths: Iterable<string>): string[] {
  const text = `${markdown}\n${percentDecoded(markdown).replaceAll("\\", "")}`;
  return [...paths].filter((path) => text.includes(path));
}

/** Cuts a text into its citations of these paths, and the words between them. */
export function citationsIn(text: string, paths: readonly string[]): { text: string; citation?: Citation }[] {
  if (paths.length === 0) return [{ text }];
  const names = paths
    .toSorted((a, b) => b.length - a.length)
    .map((path) => path.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  const pieces = [];
  let at = 0;
  for (const match of text.matchAll(new RegExp(`${BEFORE}(${names.join("|")})${LINES}${AFTER}`, "gu"))) {
    const [whole, path = "", from, to] = match;
    // A file may be named like a word, such as "test". In a sentence, that is the word.
    if (!/[./:]/.test(whole) && whole !== text) continue;
    const lines = to ? `${from}-${to}` : from;
    pieces.push({ text: text.slice(at, match.index) }, { text: whole, citation: { path, lines } });
    at = match.index + whole.length;
  }
  return [...pieces, { text: text.slice(at) }].filter((piece) => piece.text !== "");
}
