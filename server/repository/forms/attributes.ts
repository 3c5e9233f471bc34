import { createHash, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { join } from "node:path";
import type { Clone } from "../clone";
import { configVariables, git, OWN_INDEX } from "../git";
import type { TreeEntry } from "../known-objects";
import { requireInPlace } from "../repository";

const NAMES = ["filter", "working-tree-encoding", "ident", "text", "crlf", "eol"] as const;

/** Those of a file's attributes that bear on its bytes. Each is "set", "unset" or a value, as git reports it. */
export type Attributes = Partial<Record<(typeof NAMES)[number], string>>;

export function isAttributesFile(path: string): boolean {
  return /(^|\/)\.gitattributes$/.test(path);
}

export function attributeValue(attribute: string | undefined): string | undefined {
  return attribute === "set" || attribute === "unset" || attribute === "" ? undefined : attribute;
}

export function attributeFiles(files: ReadonlyMap<string, TreeEntry>): [string, TreeEntry][] {
  return [...files].filter(([path]) => isAttributesFile(path));
}

export function indexRows(entries: readonly [string, TreeEntry][]): string {
  return entries.map(([path, { mode, oid }]) => `${mode} ${oid}\t${path}\0`).join("");
}

/** Makes git, run in the user's repository, use this index and the clone's objects, and so write nothing of theirs. */
export function borrowing(clone: Clone, index: string, config: Record<string, string> = {}): Record<string, string> {
  return {
    ...configVariables({ ...OWN_INDEX, ...config }),
    GIT_INDEX_FILE: index,
    GIT_OBJECT_DIRECTORY: join(clone.gitDir, "objects"),
  };
}

/** The repository whose configuration and `info/attributes` count. */
export function configuredIn(clone: Clone): string {
  const folder = clone.origin.configuredIn;
  if (folder === clone.repository) requireInPlace(folder);
  return folder;
}

/** What the user's git would say of these paths with `tree` checked out. Paths with no attribute are left out. */
export async function attributesIn(
  clone: Clone,
  tree: string,
  paths: readonly string[],
): Promise<Map<string, Attributes>> {
  if (paths.length === 0) return new Map();
  return checkAttributes(clone, paths, ["--cached"], borrowing(clone, await attributesIndex(clone, tree)));
}

/** The same for their checkout as it is now, with rules that they have yet to commit. */
export function attributesInCheckout(clone: Clone, paths: readonly string[]): Promise<Map<string, Attributes>> {
  return paths.length === 0 ? Promise.resolve(new Map<string, Attributes>()) : checkAttributes(clone, paths, [], {});
}

async function checkAttributes(
  clone: Clone,
  paths: readonly string[],
  options: string[],
  env: Record<string, string>,
): Promise<Map<string, Attributes>> {
  const input = paths.map((path) => `${path}\0`).join("");
  const output = await git(configuredIn(clone), ["check-attr", ...options, "--all", "-z", "--stdin"], { env, input });
  const found = new Map<string, Attributes>();
  for (const [, path = "", name, value] of output.matchAll(/([^\0]*)\0([^\0]*)\0([^\0]*)\0/g)) {
    const known = NAMES.find((other) => other === name);
    if (known) found.set(path, { ...found.get(path), [known]: value });
  }
  return found;
}

/** An index of nothing but the tree's attribute files. They seldom change, so it is kept. */
async function attributesIndex(clone: Clone, tree: string): Promise<string> {
  const input = indexRows(attributeFiles(await clone.listFiles(tree)));
  const folder = join(clone.folder, "attributes");
  const index = join(folder, createHash("sha256").update(input).digest("hex"));
  // Git takes a missing index as an empty one.
  if (input === "" || existsSync(index)) return index;
  await mkdir(folder, { recursive: true });
  const draft = join(folder, randomUUID());
  await git(clone.gitDir, ["update-index", "-z", "--index-info"], { env: borrowing(clone, draft), input });
  await rename(draft, index);
  return index;
}
