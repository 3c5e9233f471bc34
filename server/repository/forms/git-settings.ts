import type { Clone } from "../clone";
import { askGit, splitNul } from "../git";
import { configuredIn } from "./attributes";

/** What the user's git configuration says about the bytes of files. */
export interface GitSettings {
  /** `core.autocrlf` and `core.eol`, as they are written. */
  autocrlf: string;
  eol: string;
  /** The clean, smudge and process commands of each filter, by its name. */
  filters: Map<string, string[]>;
  /** Whether Git LFS has been given further programs to run. */
  extendsLfs: boolean;
}

const KEYS = "^(core\\.(autocrlf|eol)|filter\\..*\\.(clean|smudge|process)|lfs\\.extension\\..*)$";

export async function readGitSettings(clone: Clone): Promise<GitSettings> {
  const rows = splitNul((await askGit(configuredIn(clone), ["config", "-z", "--get-regexp", KEYS])) ?? "");
  // The last value of a key counts, and a key that has none is true.
  const values = new Map(
    rows.map((row): [string, string] => {
      const [key = "", ...lines] = row.split("\n");
      return [key, lines.length > 0 ? lines.join("\n") : "true"];
    }),
  );
  const filters = new Map<string, string[]>();
  for (const [key, command] of values) {
    const name = /^filter\.(.*)\.\w+$/.exec(key)?.[1];
    if (name !== undefined && command) filters.set(name, [...(filters.get(name) ?? []), command]);
  }
  return {
    autocrlf: values.get("core.autocrlf")?.toLowerCase() ?? "",
    eol: values.get("core.eol")?.toLowerCase() ?? "",
    filters,
    extendsLfs: [...values.keys()].some((key) => key.startsWith("lfs.")),
  };
}

/** Git skips a filter whose commands are empty, unless it is required. */
export function filtersOff(names: Iterable<string>): Record<string, string> {
  return Object.fromEntries(
    [...names].flatMap((name): [string, string][] => [
      ...["clean", "smudge", "process"].map((key): [string, string] => [`filter.${name}.${key}`, ""]),
      [`filter.${name}.required`, "false"],
    ]),
  );
}

/**
 * The filter that a file's `filter` attribute puts it under. One that is not configured counts, since a locked or a new
 * clone of an encrypted repository has none. Only one that the user has set to `cat` is known to change nothing.
 */
export function filterNamed(name: string | undefined, { filters }: GitSettings): string | undefined {
  return name !== undefined && filters.get(name)?.every((command) => command === "cat") ? undefined : name;
}
