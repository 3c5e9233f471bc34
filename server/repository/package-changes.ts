import { isDeepStrictEqual } from "node:util";
import parsePackageArgument from "npm-package-arg";
import { z } from "zod";
import { UserFacingError } from "../core/base/errors";
import { isDependencyFile, isManifest } from "../core/model/dependency-files";
import type { DependencyChanges, PackageChange } from "../core/model/packages";
import { parseJson } from "../system/json-file";
import { differingPaths, type Clone } from "./clone";

const PACKAGE_FIELDS = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"] as const;
const SETTING_FIELDS = [
  "overrides",
  "resolutions",
  "pnpm",
  "workspaces",
  "packageManager",
  "trustedDependencies",
  "patchedDependencies",
  "catalog",
  "catalogs",
];

/** The keys of a package.json that decide what an install gives. */
export const INSTALL_FIELDS = [...PACKAGE_FIELDS, ...SETTING_FIELDS];

const Packages = z.record(z.string(), z.string()).optional();
const Manifest = z.looseObject({
  dependencies: Packages,
  devDependencies: Packages,
  optionalDependencies: Packages,
  peerDependencies: Packages,
});
export type Manifest = z.infer<typeof Manifest>;

/** An absent manifest is an empty one. Null means that it can't be read. */
export function readManifest(bytes: Uint8Array | null | undefined): Manifest | null {
  try {
    return bytes ? parseJson(bytes, Manifest, "package.json") : {};
  } catch (error) {
    if (error instanceof UserFacingError) return null;
    throw error;
  }
}

export function declaredVersion(manifest: Manifest, name: string): { spec: string; dev: boolean } | null {
  const field = PACKAGE_FIELDS.find((candidate) => Object.hasOwn(manifest[candidate] ?? {}, name));
  return field ? { spec: manifest[field]?.[name] ?? "", dev: field === "devDependencies" } : null;
}

export function sourceOf(name: string, spec: string): string | null {
  try {
    const { type } = parsePackageArgument.resolve(name, spec);
    return ["version", "range", "tag"].includes(type) ? null : type;
  } catch {
    // Protocols that npm doesn't know, such as "workspace:" and "catalog:".
    return spec.split(":")[0] ?? spec;
  }
}

/** What an install of `to` would change, compared with one of `from`. */
export async function packageChanges(clone: Clone, from: string, to: string): Promise<DependencyChanges> {
  const changed = differingPaths(await clone.listFiles(from), await clone.listFiles(to));
  const paths = changed.filter(isDependencyFile).sort();
  const manifests = paths.filter(isManifest);
  const [oldFiles, newFiles] = await Promise.all([clone.readFiles(from, manifests), clone.readFiles(to, manifests)]);

  const changes: DependencyChanges = { packages: [], files: paths.filter((path) => !isManifest(path)) };
  for (const path of manifests) {
    const before = readManifest(oldFiles.get(path));
    const after = readManifest(newFiles.get(path));
    if (before && after) changes.packages.push(...comparePackages(path, before, after));
    if (!before || !after || SETTING_FIELDS.some((field) => !isDeepStrictEqual(before[field], after[field]))) {
      changes.files.push(path);
    }
  }
  return changes;
}

function comparePackages(manifest: string, before: Manifest, after: Manifest): PackageChange[] {
  return PACKAGE_FIELDS.flatMap((field) => {
    const [old, now] = [before, after].map((side) => new Map(Object.entries(side[field] ?? {})));
    return [...new Set([...(old?.keys() ?? []), ...(now?.keys() ?? [])])].flatMap((name) => {
      const from = old?.get(name) ?? null;
      const to = now?.get(name) ?? null;
      const source = to === null ? null : sourceOf(name, to);
      return from === to ? [] : [{ manifest, name, dev: field === "devDependencies", from, to, source }];
    });
  });
}
