import { posix } from "node:path";
import { parse as parseLockfile } from "lockparse";
import { parseAllDocuments } from "yaml";
import { z } from "zod";
import type { Clone } from "./clone";
import { swappedPackages, type SwappedPackage } from "./lockfile-sources";

/** The versions of one package that went, and those that came. */
export interface LockfileChange {
  name: string;
  from: string[];
  to: string[];
  /** What changed of a package that kept the version in `to`. */
  swapped?: SwappedPackage["what"];
}

type Package = { name: string; version: string };

const PnpmLockfile = z.object({ packages: z.record(z.string(), z.unknown()).default({}) });

/** lockparse leaves out what only a pnpm workspace's inner packages depend on, and knows only the newest format. */
function pnpmPackages(text: string): Package[] {
  return parseAllDocuments(text).flatMap((document) =>
    Object.keys(PnpmLockfile.parse(document.toJS()).packages).map((key) => {
      const [, name = key, version = ""] = /^\/?(@?[^@]+)@([^(]+)/.exec(key) ?? [];
      return { name, version };
    }),
  );
}

async function versionsIn(bytes: Buffer | null, fileName: string): Promise<Map<string, Set<string>>> {
  const versions = new Map<string, Set<string>>();
  if (!bytes) return versions;
  const text = new TextDecoder().decode(bytes);
  const type = fileName === "npm-shrinkwrap.json" ? "npm" : fileName;
  const packages = type === "pnpm-lock.yaml" ? pnpmPackages(text) : (await parseLockfile(text, type)).packages;
  for (const { name, version } of packages) versions.set(name, (versions.get(name) ?? new Set<string>()).add(version));
  return versions;
}

/** Which packages a lockfile swapped, gained, lost or moved between two trees. Null if it can't be read, as bun's binary one. */
export async function lockfileChanges(
  clone: Clone,
  from: string,
  to: string,
  path: string,
): Promise<LockfileChange[] | null> {
  const files = await Promise.all([clone.readFile(from, path), clone.readFile(to, path)]);
  const sides = await Promise.all(files.map((bytes) => versionsIn(bytes, posix.basename(path)))).catch(() => []);
  const [before, after] = sides;
  if (!before || !after) return null;
  const only = (name: string, side: typeof before, other: typeof before): string[] =>
    [...(side.get(name) ?? [])].filter((version) => !other.get(name)?.has(version));
  const moved = [...new Set([...before.keys(), ...after.keys()])]
    .sort()
    .map((name) => ({ name, from: only(name, before, after), to: only(name, after, before) }))
    .filter((change) => change.from.length + change.to.length > 0);
  const [was = "", is = ""] = files.map((bytes) => bytes?.toString().replaceAll("\r\n", "\n"));
  const swapped = swappedPackages(posix.basename(path), was, is);
  return [...swapped.map(({ name, version, what }) => ({ name, from: [], to: [version], swapped: what })), ...moved];
}
