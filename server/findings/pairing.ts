export interface Pairing<T> {
  pairs: [before: T, after: T][];
  removed: T[];
  added: T[];
}

/** Pairs items one to one. Each key, surest first, gets only the items that those before it left over. */
export function pairUp<T>(
  before: readonly T[],
  after: readonly T[],
  keys: readonly ((item: T) => unknown)[],
  fits: (before: T, after: T) => boolean = () => true,
): Pairing<T> {
  const pairs: [T, T][] = [];
  const removed = new Set(before);
  const added = new Set(after);
  for (const key of keys) {
    const waiting = new Map<string, T[]>();
    for (const item of removed) {
      const name = JSON.stringify(key(item));
      waiting
        .set(name, waiting.get(name) ?? [])
        .get(name)
        ?.push(item);
    }
    for (const item of added) {
      const partner = waiting.get(JSON.stringify(key(item)))?.find((old) => removed.has(old) && fits(old, item));
      if (partner === undefined) continue;
      pairs.push([partner, item]);
      removed.delete(partner);
      added.delete(item);
    }
  }
  return { pairs, removed: [...removed], added: [...added] };
}
