import { stemmer } from "stemmer";
import { eng } from "stopword";

const STOP_WORDS = new Set(eng);
/** Scripts that put no spaces between words, or join particles to them. Pairs of characters stand in for words. */
const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}`;
const WORDS = new RegExp(String.raw`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}_$])+`, "gu");
const NAME_BREAK = /[_$]+|(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})/u;

/** What text in any language, or code, is matched by. A name counts whole and in its parts. */
export function termsOf(text: string): string[] {
  const words = new Map<string, string[]>();
  const terms: string[] = [];
  for (const [word, unspaced] of text.matchAll(WORDS)) {
    if (!words.has(word)) words.set(word, unspaced ? pairsOf(word) : partsOf(word));
    for (const term of words.get(word) ?? []) terms.push(term);
  }
  return terms;
}

function pairsOf(run: string): string[] {
  const characters = [...run];
  return characters.length === 1 ? characters : characters.slice(1).map((second, at) => characters[at] + second);
}

function partsOf(name: string): string[] {
  const parts = name.split(NAME_BREAK).filter(Boolean);
  return (parts.length > 1 ? [name, ...parts] : parts)
    .map((part) =>
      part
        .toLowerCase()
        .normalize("NFKD")
        .replace(/\p{Diacritic}/gu, ""),
    )
    .filter((part) => part.length > 1 && !STOP_WORDS.has(part))
    .map(stemmer);
}
