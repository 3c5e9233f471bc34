import { posix } from "node:path";
import semver from "semver";
import { PackageManagerName, type PackageManager } from "../../core/model/profile";
import type { Clone } from "../clone";
import type { Package, Packages } from "./packages";

/** With two lockfiles and no other sign, the earlier wins: npm's is the one that gets committed by accident. */
const MANAGERS: { name: PackageManagerName; lockfiles: string[]; settings: string[] }[] = [
  { name: "pnpm", lockfiles: ["pnpm-lock.yaml"], settings: ["pnpm-workspace.yaml"] },
  { name: "yarn", lockfiles: ["yarn.lock"], settings: [".yarnrc.yml", ".yarnrc"] },
  { name: "bun", lockfiles: ["bun.lock", "bun.lockb"], settings: ["bunfig.toml"] },
  { name: "npm", lockfiles: ["npm-shrinkwrap.json", "package-lock.json"], settings: [] },
];

export async function detectPackageManager(
  clone: Clone,
  commit: string,
  { top, paths }: Packages,
  chosen?: PackageManagerName,
): Promise<PackageManager> {
  const has = (file: string): boolean => paths.has(posix.join(top.folder, file));
  const read = async (file: string | null): Promise<string> =>
    file && has(file) ? String(await clone.readFile(commit, posix.join(top.folder, file))) : "";

  const pin = pinOf(top);
  const locked = MANAGERS.filter(({ lockfiles }) => lockfiles.some(has));
  const scripts = Object.values(top.scripts).join("\n");
  const likeliest =
    locked.find(({ settings }) => settings.some(has)) ??
    locked.find(({ name }) => new RegExp(`\\b${name} `).test(scripts)) ??
    locked[0] ??
    MANAGERS.find(({ settings }) => settings.some(has));
  const name = chosen ?? pin?.name ?? likeliest?.name ?? "npm";
  const lockfile = MANAGERS.find((manager) => manager.name === name)?.lockfiles.find(has) ?? null;

  if (pin?.name === name && pin.version) return { name, version: pin.version, lockfile };
  if (name === "pnpm") return { name, version: pnpmFor(await read(lockfile)), lockfile };
  if (name === "yarn") return { name, version: yarnFor(await read(lockfile), await read(".yarnrc.yml")), lockfile };
  return { name, version: null, lockfile };
}

function pinOf({ packageManager, devEngines }: Package): { name: PackageManagerName; version: string | null } | null {
  // Corepack adds "+sha512.…" to the version.
  const [, written, pinned] = /^\^?(\w+)(?:@([^+]*))?/.exec(packageManager ?? "") ?? [];
  const engine = devEngines?.packageManager[0];
  const name = PackageManagerName.safeParse(written ?? engine?.name).data;
  const version = written ? pinned : engine?.version;
  return name ? { name, version: version && semver.validRange(version) ? version : null } : null;
}

/** A major version that reads the lockfile's format without rewriting it, and that runs on Node 20. */
function pnpmFor(lockfile: string): string {
  const format = Number(/^lockfileVersion: ['"]?(\d+)/m.exec(lockfile)?.[1] ?? 9);
  return format >= 9 ? "10" : format >= 6 ? "8" : "7";
}

function yarnFor(lockfile: string, settings: string): string {
  const checkedIn = /^yarnPath:.*yarn-(\d+\.\d+\.\d+)\.c?js/m.exec(settings)?.[1];
  if (checkedIn) return checkedIn;
  const format = /^__metadata:\s+version: (\d+)/m.exec(lockfile)?.[1];
  if (format) return Number(format) >= 7 ? "4" : "3";
  return settings && !lockfile ? "4" : "1";
}
