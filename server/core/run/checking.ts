import { listSome } from "../base/text";
import { MCP_CHECK_PREFIX } from "../model/mcp";
import type { Profile } from "../model/profile";
import { SERVICE_NAMES } from "../model/services";
import { TOOLCHAIN_NAMES } from "../model/toolchain";
import type { RunEvent } from "./events";

/** All that a project's settings say about how a change is checked. A verdict holds for one of these only. */
export interface Checking {
  profile: Profile;
  /** A digest of each MCP check with its server, by name. */
  mcpChecks?: Record<string, string>;
}

const NAMES: Partial<Record<string, string>> = {
  packageManager: "the package manager",
  install: "the install command",
  prepare: "the prepare commands",
  typecheck: "the type check",
  test: "the test command",
  protect: "the protected paths",
  elsewhere: "the suites that run elsewhere",
  setUp: "the set-up commands",
  tearDown: "the tear-down commands",
  copy: "the ignored files to copy in",
  network: "the tests' network",
  variables: "the tests' variables",
  acceptBase: "whether an unfit base is accepted",
  ...TOOLCHAIN_NAMES,
  ...SERVICE_NAMES,
};

/** Equal for values that mean the same: the order of keys says nothing, and nor does a setting that is off or empty. */
function normalized(value: unknown): string {
  if (value === undefined || value === null || value === false) return "";
  if (typeof value !== "object") return JSON.stringify(value);
  if (Array.isArray(value)) return value.length > 0 ? `[${value.map(normalized).join()}]` : "";
  const entries = Object.entries(value).flatMap(([key, inner]) => {
    const text = normalized(inner);
    return text ? `${JSON.stringify(key)}:${text}` : [];
  });
  return entries.length > 0 ? `{${entries.sort().join()}}` : "";
}

/** Every field of the profile counts, whatever is added to it, except the formatter and the preview, which judge nothing. */
function partsOf({ profile: { checks, ...profile }, mcpChecks = {} }: Checking): Map<string, string> {
  const named = (record: object, name: (key: string) => string): [string, string][] =>
    Object.entries(record).map(([key, value]) => [name(key), normalized(value)]);
  return new Map([
    ...named({ ...profile, format: undefined, preview: undefined }, (key) => NAMES[key] ?? `the setting ${key}`),
    ...named(checks, (name) => `the check ${name}`),
    ...named(mcpChecks, (name) => `the check ${MCP_CHECK_PREFIX}${name}`),
  ]);
}

/** What differs, in a sentence. Null if a verdict made with the one holds for the other. */
export function whyCheckAgain(then: Checking, now: Checking): string | null {
  const before = partsOf(then);
  const after = partsOf(now);
  const names = [...new Set([...before.keys(), ...after.keys()])];
  const changed = names.filter((name) => (before.get(name) ?? "") !== (after.get(name) ?? ""));
  return changed.length > 0 ? `How this project is checked has changed: ${listSome(changed)}.` : null;
}

export function checkAgain(why: string): RunEvent[] {
  return [
    { type: "checks.changed", why },
    { type: "phase.entered", phase: "verify", reason: `${why} The change is checked in the new way.` },
  ];
}
