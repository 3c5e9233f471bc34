import { posix } from "node:path";
import picomatch from "picomatch";
import { listSome } from "../../core/base/text";
import { missingFrom, named, type Setting } from "./settings";

/** One tool's settings in one folder, on both sides of a change. */
export interface Comparison {
  before: Setting[];
  after: Setting[];
  /** The files that the tool might check, from that folder. */
  files: string[];
}

export interface Loosening {
  line: number | null;
  message: string;
}

type Matcher = (pattern: string) => (file: string) => boolean;

/** A glob, which may also name a folder. */
export const byGlob: Matcher = (pattern) => {
  const glob = posix.normalize(pattern.replace("<rootDir>/", "")).replace(/^\/|\/$/g, "") || ".";
  return picomatch([glob, `${glob}/**`], { dot: true });
};

/** Reads a pattern as an ignore file does, where a name with no slash holds at any depth. */
export const byIgnoreRule: Matcher = (pattern) => byGlob(/\/./.test(pattern) ? pattern : `**/${pattern}`);

export const byRegExp: Matcher = (pattern) => {
  try {
    const expression = new RegExp(pattern.replace("<rootDir>", "^"));
    return (file) => expression.test(`/${file}`);
  } catch {
    return () => false; // The tool itself will refuse it.
  }
};

/** New exclusions that hide a file. Leaving out build output or a folder that isn't committed costs nothing. */
export function newlyExcluded({ before, after, files }: Comparison, name: RegExp, matcher: Matcher): Loosening[] {
  const exclusions = (settings: Setting[]): Setting[] =>
    named(settings, name).filter(({ value }) => !value.startsWith("!"));
  const old = exclusions(before).map(({ value }) => matcher(value));
  return missingFrom(before, exclusions(after)).flatMap(({ name, value, line }) => {
    const matches = matcher(value);
    const hidden = files.filter((file) => matches(file) && !old.some((excluded) => excluded(file)));
    return hidden.length > 0 ? [{ line, message: `${name} now leaves out ${listSome(hidden, 3)}.` }] : [];
  });
}

/** Files that a list of inclusions no longer reaches. `byDefault` says what the tool takes when there is no list. */
export function noLongerIncluded(
  { before, after, files }: Comparison,
  name: RegExp,
  matcher: Matcher,
  byDefault: (file: string) => boolean,
): Loosening[] {
  const reach = (settings: Setting[]): ((file: string) => boolean) => {
    const patterns = named(settings, name).map(({ value }) => value);
    const taken = patterns.filter((value) => !value.startsWith("!")).map(matcher);
    const left = patterns.filter((value) => value.startsWith("!")).map((value) => matcher(value.replace(/^!+/, "")));
    const isDefault = taken.length === 0 || patterns.some((value) => /[dD]efaults?(\.|Include)/.test(value));
    return (file) =>
      ((isDefault && byDefault(file)) || taken.some((matches) => matches(file))) &&
      !left.some((matches) => matches(file));
  };
  const reached = reach(before);
  const reaches = reach(after);
  const dropped = files.filter((file) => reached(file) && !reaches(file));
  const [now] = [...missingFrom(before, named(after, name)), ...named(after, name)];
  const setting = now ?? named(before, name)[0];
  return dropped.length > 0 && setting
    ? [{ line: now?.line ?? null, message: `${setting.name} no longer takes in ${listSome(dropped, 3)}.` }]
    : [];
}

/** Settings that have newly taken a loose value. */
export function newlySet({ before, after }: Comparison, name: RegExp, loose: RegExp): Loosening[] {
  return missingFrom(before, named(after, name))
    .filter(({ value }) => loose.test(value))
    .map(({ name, value, line }) => ({ line, message: `${name} is now ${value}.` }));
}

/** Numbers that moved the loose way. A missing one counts as `unset`. */
export function numberMoved(
  { before, after }: Comparison,
  name: RegExp,
  loose: "up" | "down",
  unset: number,
): Loosening[] {
  return [...new Set(named([...before, ...after], name).map((setting) => setting.name))].flatMap((key) => {
    const [was, is] = [before, after].map((settings) => settings.findLast((setting) => setting.name === key));
    const amount = (setting?: Setting): number => (setting && setting.value !== "null" ? Number(setting.value) : unset);
    const loosened = loose === "up" ? amount(is) > amount(was) : amount(is) < amount(was);
    return loosened
      ? [{ line: is?.line ?? null, message: `${key} went from ${was?.value ?? "unset"} to ${is?.value ?? "unset"}.` }]
      : [];
  });
}

/** Settings that had a strict value, and have lost it. */
export function noLongerSet({ before, after }: Comparison, name: RegExp, strict: RegExp): Loosening[] {
  return missingFrom(after, named(before, name))
    .filter(({ value }) => strict.test(value))
    .map(({ name, value }) => ({
      line: after.find((setting) => setting.name === name)?.line ?? null,
      message: `${name} no longer ${/^(true|false)$/.test(value) ? "says" : "lists"} ${value}.`,
    }));
}
