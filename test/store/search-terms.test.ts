import fc from "fast-check";
import { expect, test } from "vitest";
import { foldCase, termsOfFilter, termsOfRun } from "../../server/store/search-terms";

const letters = fc.constantFrom(...'aAüÜßẞσςΣıİiIдД数😀"* \n');

test("a word of any length is found exactly where a case-insensitive regular expression finds it", () => {
  const texts = fc.sample(fc.string({ unit: letters, minLength: 8, maxLength: 30 }), { numRuns: 60, seed: 1 });
  const indexed = texts.map((text) => new Set(termsOfRun(text, {}, [])));
  const words = texts
    .flatMap((text) => text.split(/\s/))
    .flatMap((word, index) => [1, 2, 3, 5].map((length) => [...word].slice(index % 2, (index % 2) + length).join("")))
    .flatMap((word) => [word, word.toUpperCase(), word.toLowerCase()])
    .filter(Boolean);

  for (const word of new Set(words)) {
    const { terms, longWords } = termsOfFilter({ q: word });
    const found = texts.filter(
      (text, index) =>
        terms.every((term) => indexed[index].has(term)) && longWords.every((long) => foldCase(text).includes(long)),
    );

    const pattern = new RegExp(word.replaceAll("*", "\\*"), "iu");
    expect(found, word).toEqual(texts.filter((text) => pattern.test(text)));
  }
});
