import fc from "fast-check";
import { SEED } from "./seed";

/** Set by `npm run test:all`, under which every sweep runs whole. */
export const WHOLE = Boolean(process.env.TEST_ALL);

/**
 * `count` of a sweep's cases in their own order, or all of them under `npm run test:all`. The seed picks them.
 * This is for one rule tried over many values. Cases that each show a rule of their own must all run.
 */
export function sample<T>(cases: readonly T[], count: number): T[] {
  if (WHOLE || count >= cases.length) return [...cases];
  const some = fc.subarray([...cases], { minLength: count, maxLength: count });
  return fc.sample(some, { seed: SEED, numRuns: 1, unbiased: true })[0];
}

/** How many generated cases to try. */
export const rounds = (usually: number, whole: number): number => (WHOLE ? whole : usually);
