import { inWords, InputError, valueAt, type Fault } from "./faults";

/** One value that a person has changed, and what it was when they began. */
export interface Edit {
  path: string[];
  was?: unknown;
}

/** These lists have no order, so one person's entries never clash with another's. */
const SETS = ["allowedCommands", "allowedTools"];
const MOST_SHOWN = 2000;

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Where two values differ. A list counts as one value, and null is the same as nothing. */
export function editsBetween(was: unknown, now: unknown, path: string[] = []): Edit[] {
  if (!isRecord(was) || !isRecord(now))
    return JSON.stringify(was ?? null) === JSON.stringify(now ?? null) ? [] : [{ path, was }];
  return Object.keys({ ...was, ...now }).flatMap((key) =>
    editsBetween(valueAt(was, [key]), valueAt(now, [key]), [...path, key]),
  );
}

export const isSame = (a: unknown, b: unknown): boolean => editsBetween(a, b).length === 0;

/** A copy with one value replaced. Undefined removes it. */
export function withValue<Whole>(whole: Whole, [key, ...rest]: readonly string[], value: unknown): Whole {
  if (key === undefined) return value as Whole;
  const parts = { ...(isRecord(whole) && whole), [key]: withValue(valueAt(whole, [key]), rest, value) };
  return Object.fromEntries(Object.entries(parts).filter(([, part]) => part !== undefined)) as Whole;
}

function describe(value: unknown): string {
  if (Array.isArray(value)) return value.map(describe).join(", ") || "none";
  if (!isRecord(value)) return typeof value === "string" ? `"${value}"` : String(value);
  const parts = Object.entries(value).map(([name, part]) => `${inWords(name)}: ${describe(part)}`);
  return `(${parts.join("; ")})`;
}

function describeChange(path: readonly string[], theirs: unknown): string {
  const name = `"${inWords(path.at(-1) ?? "")}"`;
  if (theirs === undefined || theirs === null) return `removed ${name}`;
  if (path[0] === "keys") return `saved another secret for ${name}`;
  const shown = describe(theirs);
  return `changed ${name} to ${shown.length > MOST_SHOWN ? `${shown.slice(0, MOST_SHOWN)}…` : shown}`;
}

/**
 * Takes from `wanted` only the values that were edited, and leaves the rest of `current` as it is. If anyone else has changed
 * one of those values to something else, it refuses them all.
 */
export function applyEdits<Whole>(current: Whole, wanted: unknown, edits: readonly Edit[]): Whole {
  const clashes: Fault[] = [];
  let merged = current;
  for (const { path, was } of edits) {
    const theirs = valueAt(current, path);
    const mine = valueAt(wanted, path);
    if (SETS.includes(path.at(-1) ?? "") && Array.isArray(was) && Array.isArray(mine) && Array.isArray(theirs)) {
      const kept: unknown[] = theirs.filter((entry) => mine.includes(entry) || !was.includes(entry));
      const added: unknown[] = mine.filter((entry) => !was.includes(entry));
      merged = withValue(merged, path, [...new Set([...kept, ...added])]);
    } else if (isSame(theirs, was)) {
      merged = withValue(merged, path, mine);
    } else if (!isSame(theirs, mine)) {
      const message = `Someone has ${describeChange(path, theirs)} in the meantime, so nothing was saved. To replace theirs, save yours again.`;
      clashes.push({ path, message, clash: { theirs } });
    }
  }
  if (clashes.length > 0) throw new InputError(clashes, "conflict");
  return merged;
}
