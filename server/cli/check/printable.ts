import { stripVTControlCharacters } from "node:util";

// Control characters move the cursor, and the bidirectional ones reorder what is shown.
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu;

/** A repository's text as one line that can do nothing to a terminal or a CI log but be read. */
export function printable(text: string): string {
  // GitHub's runner obeys "##[command]" anywhere in a line.
  return stripVTControlCharacters(text).replace(UNPRINTABLE, " ").replaceAll("##[", "## [");
}

/** Each line gets a margin, since GitHub's runner also obeys one that starts with "::", even after spaces. */
export function printableBlock(text: string): string[] {
  return text.split(/\r?\n/).map((line) => `│ ${printable(line)}`.trimEnd());
}

/** JSON that parses to exactly `value`, and is as harmless to show. */
export function printableJson(value: unknown): string {
  const escape = (character: string): string =>
    character === "\n" ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, 2).replace(UNPRINTABLE, escape).replaceAll("##[", "##\\u005b");
}
