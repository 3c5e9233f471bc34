// What the history's index holds of a run, and what a search looks up in it. Every term is letters and digits only,
// so SQLite's tokenizer leaves it alone and nothing that a person types is read as query syntax.
import { hash } from "node:crypto";
import type { HistoryFilter } from "../core/views/history-filter";

/** Text is indexed by every stretch of up to this many characters, which finds any part of a word in any script. */
const LONGEST_GRAM = 3;
const FACETS = ["project", "status", "model", "reason"] as const;

type Facets = Partial<Record<(typeof FACETS)[number], string | null>>;

/** Unicode's simple case folding: one character for one, so that "ς" is "σ" but "ß" is not "ss". */
export function foldCase(text: string): string {
  return text.replaceAll("\0", "").replace(/\p{Changes_When_Casefolded}/gu, (character) => {
    const folded = character.toUpperCase().toLowerCase();
    return folded.length === character.length ? folded : character;
  });
}

function grams(text: string, size: number): string[] {
  const codes = Array.from(foldCase(text), (character) => `u${character.codePointAt(0)?.toString(16)}`);
  return codes.slice(size - 1).map((_, start) => codes.slice(start, start + size).join(""));
}

const digest = (text: string): string => hash("sha256", text).slice(0, 16);
const facetsTerm = (facets: Facets): string => digest(JSON.stringify(FACETS.map((name) => facets[name] || null)));
const factTerm = (fact: string): string => digest(foldCase(fact));

/**
 * Each combination of filters that a run meets is a term of its own. With a term for each filter, two common ones
 * that never go together would have to be compared along the whole history.
 */
export function termsOfRun(text: string, facets: Facets, facts: readonly string[]): string[] {
  const combinations = FACETS.filter((name) => facets[name]).reduce<Facets[]>(
    (sofar, name) => sofar.flatMap((chosen) => [chosen, { ...chosen, [name]: facets[name] }]),
    [{}],
  );
  const endings = ["", ...facts.map(factTerm)];
  const words = [...new Set(wordsOf(text))];
  return [
    ...combinations.map(facetsTerm).flatMap((start) => endings.map((ending) => start + ending)),
    ...new Set(words.flatMap((word) => [1, 2, LONGEST_GRAM].flatMap((size) => grams(word, size)))),
  ];
}

const wordsOf = (text: string): string[] => text.split(/\s+/).filter(Boolean);

/** Each term is a list to walk. Those that overlap their neighbours would narrow the search little further. */
function coveringGrams(word: string): string[] {
  return grams(word, Math.min([...word].length, LONGEST_GRAM)).filter(
    (_, start, all) => start % LONGEST_GRAM === 0 || start === all.length - 1,
  );
}

/** A run matches if it has all the terms, and its folded text holds each of the words that are longer than a term. */
export function termsOfFilter(filter: HistoryFilter): { terms: string[]; longWords: string[] } {
  const words = wordsOf(filter.q?.replaceAll("\0", "") ?? "");
  const narrows = Boolean(filter.fact) || FACETS.some((name) => filter[name]);
  return {
    terms: [
      ...(narrows ? [facetsTerm(filter) + (filter.fact ? factTerm(filter.fact) : "")] : []),
      ...new Set(words.flatMap(coveringGrams)),
    ],
    longWords: words.filter((word) => [...word].length > LONGEST_GRAM).map(foldCase),
  };
}
