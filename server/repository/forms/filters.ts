import { isDeepStrictEqual } from "node:util";
import { listSome } from "../../core/base/text";
import type { Candidate } from "../../core/model/verdict";
import type { Clone } from "../clone";
import { configVariables } from "../git";
import type { TreeEntry } from "../known-objects";
import { attributeFiles, attributesIn, attributesInCheckout, attributeValue, type Attributes } from "./attributes";
import { filterNamed, filtersOff, readGitSettings, type GitSettings } from "./git-settings";
import { POINTER_START } from "./lfs";

// A filter is a program of the user's choosing, which may hold keys and may run the repository's code. A run starts
// none, so the only bytes that it can store under one are those that the user's own git has stored under it.

type Listing = ReadonlyMap<string, TreeEntry>;

/** How everything that these filters store begins. */
const SIGNATURES: [RegExp, string][] = [
  [/^git-crypt(-|$)/, "\0GITCRYPT\0"],
  [/^lfs$/, POINTER_START],
];
/** These take no orders from the files of the folder that they run in. */
const SELF_CONTAINED = /^(git-crypt|git-lfs|cat|tr|rev|sed|expand|unexpand|iconv|base64|gzip|gunzip|openssl|gpg|age)$/;

export interface Proposal {
  base: string;
  /** A tree that has the change's attribute files. */
  tree: string;
  /** What the change puts at each path that it touches. Null deletes. */
  written: ReadonlyMap<string, TreeEntry | null>;
  /** Trees beside the base whose files are known to be as the user's git stored them. */
  trusted: () => Promise<string[]>;
  /** Set if no person wrote the change, so that it may take no file from under its filter, even to an older form. */
  keepsFilters?: boolean;
}

export function unfilterable(filter: string, paths: readonly string[]): string {
  return `Git's "${filter}" filter applies to ${listSome(paths)}, and a run starts no filter, so it can't store that as git would.`;
}

/** Why the change can't be stored as `git add` would store it, or null. */
export async function whyNotStorable(clone: Clone, proposal: Proposal): Promise<string | null> {
  const { base, tree, written } = proposal;
  const old = await clone.listFiles(base);
  const ruled = await clone.listFiles(tree);
  const sameRules = isDeepStrictEqual(attributeFiles(old), attributeFiles(ruled));
  const touched = [...written.keys()];
  const paths = sameRules ? touched : [...new Set([...touched, ...old.keys()])];
  const [settings, onBase, inCheckout, inTree] = await Promise.all([
    readGitSettings(clone),
    attributesIn(clone, base, paths),
    attributesInCheckout(clone, touched),
    sameRules ? null : attributesIn(clone, tree, paths),
  ]);
  const filters = (attributes: Map<string, Attributes>): Map<string, string> => filtersIn(attributes, settings);
  const before = filters(onBase);
  const after = filters(inTree ?? onBase);
  const pending = filters(inCheckout);
  // Moving a file out from under its filter would leave it in the stored form for good.
  const moved = new Map([...before].flatMap(([path, name]) => (written.has(path) ? [[old.get(path)?.oid, name]] : [])));

  const suspects = paths.flatMap((path) => {
    const entry = written.has(path) ? written.get(path) : old.get(path);
    if (!entry?.mode.startsWith("100")) return [];
    const was = before.get(path);
    const filter = after.get(path) ?? (was ? undefined : pending.get(path));
    const isAsBefore = entry.oid === old.get(path)?.oid;
    const named = filter ?? was ?? moved.get(entry.oid);
    return named && !(isAsBefore && filter === was) ? [{ path, oid: entry.oid, filter, named, isAsBefore }] : [];
  });
  const reassigned = suspects.filter(({ isAsBefore }) => isAsBefore);
  if (reassigned[0]) {
    const names = listSome(reassigned.map(({ path }) => path));
    return `The change alters whether git's "${reassigned[0].named}" filter applies to ${names}, which only the filter could store anew.`;
  }
  if (suspects.length > 0) {
    const oids = new Set(suspects.map(({ oid }) => oid));
    const known = new Set<string>();
    for (const source of [base, ...(await proposal.trusted())]) {
      const held = [...(await clone.listFiles(source))].filter(([, { oid }]) => oids.has(oid));
      const heldPaths = held.map(([path]) => path);
      const under = filters(await attributesIn(clone, source, heldPaths));
      const plain = source === base ? [] : await lackingSignature(clone, source, under);
      for (const [path, { oid }] of held) if (!plain.includes(path)) known.add(`${oid} ${under.get(path) ?? ""}`);
    }
    const unknown = suspects.filter(
      ({ oid, filter }) => !known.has(`${oid} ${filter ?? ""}`) || (proposal.keepsFilters && !filter),
    );
    const names = unknown.map(({ path }) => path);
    if (unknown[0]) return unfilterable(unknown[0].named, names);
  }
  const filtered = suspects.flatMap(({ path, filter }) => (filter ? [[path, filter] as const] : []));
  return whyFilterWouldRunChange(settings, old, written, new Map(filtered));
}

function filtersIn(attributes: Map<string, Attributes>, settings: GitSettings): Map<string, string> {
  return new Map(
    [...attributes].flatMap(([path, { filter }]): [string, string][] => {
      const name = filterNamed(attributeValue(filter), settings);
      return name ? [[path, name]] : [];
    }),
  );
}

/** A person can commit in plain too, from a clone in which the filter is not set up. */
async function lackingSignature(clone: Clone, tree: string, filters: Map<string, string>): Promise<string[]> {
  const files = await clone.readFiles(tree, [...filters.keys()]);
  return [...files].flatMap(([path, bytes]) => {
    const signature = SIGNATURES.find(([name]) => name.test(filters.get(path) ?? ""))?.[1] ?? "";
    return bytes.length > 0 && bytes.toString("latin1", 0, signature.length) !== signature ? [path] : [];
  });
}

/** Updating the user's checkout runs their filters there, outside the sandbox, among files that it has just written. */
function whyFilterWouldRunChange(
  settings: GitSettings,
  old: Listing,
  written: Proposal["written"],
  filtered: ReadonlyMap<string, string>,
): string | null {
  const others = [...written.keys()].filter((path) => !filtered.has(path));
  for (const [name, commands] of settings.filters) {
    const text = ` ${commands.join(" ").replace(/["'=;|&()<>]/g, " ")} `;
    // The bare name of a program is looked up on the PATH, and not in the repository.
    const programs = commands.map((command) => /[^\s"']+/.exec(command)?.[0]);
    const isNamed = (path: string): boolean =>
      text.includes(`/${path} `) ||
      (text.includes(` ${path} `) && (path.includes("/") || (path.includes(".") && !programs.includes(path))));
    const script = others.find(isNamed);
    if (script) return `Git's "${name}" filter runs ${script}, and would run the change's copy outside the sandbox.`;
    const runsOn = [...filtered].find(([, filter]) => filter === name)?.[0];
    if (runsOn && others.length > 0 && (!commands.every(isSelfContained) || [...old.keys()].some(isNamed)))
      return `Git's "${name}" filter would run outside the sandbox to check out ${runsOn}, and may use ${listSome(others)}, which the change alters too.`;
  }
  return null;
}

function isSelfContained(command: string): boolean {
  if (/[`<]|\$\(/.test(command)) return false;
  const parts = command.replace(/'[^']*'/g, "''").split(/[|;&\n]+/);
  // A relative path leads into the repository.
  return parts.every((part) => SELF_CONTAINED.test(/^\s*"?(?:\/\S*\/)?([^\s"]*)/.exec(part)?.[1] ?? ""));
}

/**
 * Variables for git as it writes a change into the user's checkout. It cleans any recently written file again once the
 * change's files are there, so the filters that the change doesn't need are turned off.
 */
export async function onlyFiltersOf(clone: Clone, { base, tree }: Candidate): Promise<Record<string, string>> {
  const settings = await readGitSettings(clone);
  if (settings.filters.size === 0) return {};
  const paths = (await clone.changedFiles(base, tree)).map(({ path }) => path);
  const sides = await Promise.all([base, tree].map((side) => attributesIn(clone, side, paths)));
  const needed = new Set(sides.flatMap((side) => [...filtersIn(side, settings).values()]));
  return configVariables(filtersOff([...settings.filters.keys()].filter((name) => !needed.has(name))));
}
