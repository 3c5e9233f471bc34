import { createHash } from "node:crypto";
import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { readdir, readFile, readlink } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";

/** Left in a package whose scripts have run well. A package manager that unpacks it anew removes this too. */
export const BUILT_MARK = ".holdpoint-built";

export const INSTALL_EVENTS = ["preinstall", "install", "postinstall"] as const;

/** pnpm, bun and npm can keep each package in a `node_modules` of its own under one of these. */
const STORES = [".pnpm", ".bun", ".store"];

const Names = z.record(z.string(), z.unknown()).catch({});
const Manifest = z.object({
  name: z.string(),
  version: z.string().catch("0.0.0"),
  scripts: Names,
  dependencies: Names,
  optionalDependencies: Names,
  gypfile: z.boolean().catch(true),
});
type Installed = z.infer<typeof Manifest> & { folder: string };

export interface ScriptedPackage {
  name: string;
  version: string;
  /** As "name@version". */
  id: string;
  folder: string;
  scripts: Partial<Record<(typeof INSTALL_EVENTS)[number], string>>;
  /** It has a binding.gyp and no script for it, so node-gyp is to be run. */
  needsGyp: boolean;
  /** The ids of the packages that it depends on directly. */
  needs: string[];
  isBuilt: boolean;
}

/** The packages in these `node_modules` that have something to run at install, each after those that it depends on. */
export function findScripted(modules: readonly string[]): ScriptedPackage[] {
  const byName = new Map<string, Installed[]>();
  for (const each of modules.flatMap(packagesIn)) byName.set(each.name, [...(byName.get(each.name) ?? []), each]);

  const found: ScriptedPackage[] = [];
  const seen = new Set<Installed>();
  const visit = (each: Installed): void => {
    if (seen.has(each)) return;
    seen.add(each);
    const names = Object.keys({ ...each.dependencies, ...each.optionalDependencies });
    const needed = names.flatMap((name) => byName.get(name) ?? []);
    needed.forEach(visit);
    const { name, version, folder } = each;
    const scripts: ScriptedPackage["scripts"] = {};
    for (const event of INSTALL_EVENTS) {
      const text = each.scripts[event];
      if (text && typeof text === "string") scripts[event] = text;
    }
    const needsGyp = each.gypfile && !scripts.install && !scripts.preinstall && existsSync(join(folder, "binding.gyp"));
    if (!needsGyp && Object.keys(scripts).length === 0) return;
    const needs = [...new Set(needed.map(idOf))].sort();
    const isBuilt = existsSync(join(folder, BUILT_MARK));
    found.push({ name, version, id: idOf(each), folder, scripts, needsGyp, needs, isBuilt });
  };
  [...byName.values()].flat().forEach(visit);
  return found;
}

export function foldersOfPackage(name: string, modules: readonly string[]): string[] {
  return modules.flatMap(packagesIn).flatMap((each) => (each.name === name ? each.folder : []));
}

/**
 * Tells a package by its files, since a patch or a git repository gives other ones under the same name and version.
 * With `nested`, the packages inside it count too, though not their launchers, which name the workspace.
 */
export async function fingerprintOf(folder: string, { nested = false } = {}): Promise<string> {
  const leftOut = nested ? join("node_modules", ".bin") : "node_modules";
  const hash = createHash("sha256");
  const add = async (path: string): Promise<void> => {
    const entries = await readdir(join(folder, path), { withFileTypes: true });
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const inner = join(path, entry.name);
      if (entry.isDirectory() && inner !== leftOut) await add(inner);
      if (entry.isSymbolicLink() && inner !== leftOut)
        hash.update(`${inner}\0link\0${await readlink(join(folder, inner))}\0`);
      if (!entry.isFile()) continue;
      const bytes = await readFile(join(folder, inner));
      hash.update(`${inner}\0${bytes.length}\0`).update(bytes);
    }
  };
  await add("");
  return hash.digest("hex");
}

const idOf = ({ name, version }: Installed): string => `${name}@${version}`;

/** No link is followed: one leads to a package that is found anyway, to the repository's own, or out of the workspace. */
function foldersIn(parent: string): string[] {
  if (!lstatSync(parent, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(parent, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? entry.name : []));
}

function packagesIn(modules: string): Installed[] {
  const at = (folder: string): Installed[] => [...manifestIn(folder), ...packagesIn(join(folder, "node_modules"))];
  return foldersIn(modules).flatMap((name) => {
    const folder = join(modules, name);
    if (name.startsWith("@") || STORES.includes(name))
      return foldersIn(folder).flatMap((inner) => (inner === "node_modules" ? [] : at(join(folder, inner))));
    return name.startsWith(".") ? [] : at(folder);
  });
}

function manifestIn(folder: string): Installed[] {
  const path = join(folder, "package.json");
  if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) return [];
  try {
    return [{ ...Manifest.parse(JSON.parse(new TextDecoder().decode(readFileSync(path)))), folder }];
  } catch {
    // No package manager could run a script from it either.
    return [];
  }
}
