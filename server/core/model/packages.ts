import { z } from "zod";

export const PackageChange = z.object({
  /** The package.json that names it. */
  manifest: z.string(),
  name: z.string(),
  dev: z.boolean(),
  /** Null when the package is added. */
  from: z.string().nullable(),
  /** Null when the package is removed. */
  to: z.string().nullable(),
  /** Where it comes from when that is not simply the registry: "git", "remote", "file", "alias"… */
  source: z.string().nullable(),
});
export type PackageChange = z.infer<typeof PackageChange>;

export const PackageFacts = z.object({
  name: z.string(),
  /** The version that the range stands for at present. */
  version: z.string(),
  /** Those of its scripts that an install would run, by name. */
  installScripts: z.record(z.string(), z.string()),
  deprecated: z.string().nullable(),
  /** The versions of Node that it asks for, if the one that runs the checks is not among them. */
  needsNode: z.string().optional(),
});
export type PackageFacts = z.infer<typeof PackageFacts>;

export const DependencyChanges = z.object({
  packages: z.array(PackageChange),
  /** Lockfiles and install settings that differ. */
  files: z.array(z.string()),
});
export type DependencyChanges = z.infer<typeof DependencyChanges>;

export function needsInstall({ packages, files }: DependencyChanges): boolean {
  return packages.length > 0 || files.length > 0;
}

export function describePackageChange({ name, from, to, dev, source }: PackageChange): string {
  const notes = [dev && "dev", source && `source: ${source}`].filter(Boolean).join(", ");
  const change =
    to === null ? `remove ${name}` : from === null ? `add ${name}@${to}` : `change ${name} ${from} → ${to}`;
  return notes ? `${change} (${notes})` : change;
}

export function describeDependencyChanges({ packages, files }: DependencyChanges): string[] {
  return [...packages.map(describePackageChange), ...files.map((path) => `change ${path}`)];
}
