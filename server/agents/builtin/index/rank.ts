import { termsOf } from "./terms";

// The usual constants of BM25: how soon repeats of a term stop counting, and how much a long text is marked down.
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;
/** Of the best score. What falls below shares only a common word or two with the query. */
const LEAST_SHARE = 0.35;

/** The items that match a query well, best first. `terms` gives an item's terms, joined by spaces. */
export function rank<Item>(items: readonly Item[], terms: (item: Item) => string, query: string): Item[] {
  const holders = new Map(termsOf(query).map((term) => [term, 0]));
  let allTerms = 0;
  const matches = items.flatMap((item) => {
    const own = terms(item).split(" ");
    allTerms += own.length;
    const counts = new Map<string, number>();
    for (const term of own) if (holders.has(term)) counts.set(term, (counts.get(term) ?? 0) + 1);
    for (const term of counts.keys()) holders.set(term, (holders.get(term) ?? 0) + 1);
    return counts.size > 0 ? [{ item, counts, length: own.length }] : [];
  });

  const scored = matches.map(({ item, counts, length }) => {
    const damping = SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * length * items.length) / allTerms);
    let score = 0;
    for (const [term, count] of counts) {
      const held = holders.get(term) ?? 0;
      score += (Math.log(1 + (items.length - held + 0.5) / (held + 0.5)) * count) / (count + damping);
    }
    return { item, score };
  });
  scored.sort((a, b) => b.score - a.score);
  const least = (scored[0]?.score ?? 0) * LEAST_SHARE;
  return scored.filter(({ score }) => score >= least).map(({ item }) => item);
}
