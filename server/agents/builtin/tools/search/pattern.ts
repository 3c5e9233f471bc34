const POSIX_CLASSES = new Map(
  Object.entries({
    alpha: "a-zA-Z",
    alnum: "a-zA-Z\\d",
    digit: "\\d",
    lower: "a-z",
    upper: "A-Z",
    space: "\\s",
    blank: " \\t",
  }),
);

/** Models write patterns as for grep, so two of its ways are taken too: a leading (?i), and classes such as [[:digit:]]. */
export function compile(pattern: string): RegExp {
  const source = pattern
    .replace(/^\(\?i\)/, "")
    .replace(/\[:(\w+):\]/g, (whole, name: string) => POSIX_CLASSES.get(name) ?? whole)
    // The same lines match without it, and with it a long line takes time by the square of its length.
    .replace(/^\.\*(?![?+*{])/, "");
  return new RegExp(source, (pattern.startsWith("(?i)") ? "i" : "") + (/\\p\{/i.test(source) ? "u" : ""));
}

// A negative look-around may see the next line, and so miss a match. The rest can run on from line to line, for ever.
const SEES_BEYOND_ITS_LINE = /\(\?<?!|\[\^|\\[DWPnxuc0]|\[[^\]]*\\s|\|\\s|\\s\|/;

/** An expression that is found in every text of which `expression` matches a line. One try spares most files' lines. */
export function sieveFor({ source, flags }: RegExp): RegExp | null {
  return SEES_BEYOND_ITS_LINE.test(source) ? null : new RegExp(source, `${flags}m`);
}
