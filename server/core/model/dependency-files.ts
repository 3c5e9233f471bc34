export const LOCKFILES = [
  "package-lock.json",
  "npm-shrinkwrap.json",
  "pnpm-lock.yaml",
  "yarn.lock",
  "bun.lock",
  "bun.lockb",
];

/** These choose where packages come from, or run code during an install. */
const INSTALL_SETTINGS = [".npmrc", "pnpm-workspace.yaml", ".pnpmfile.cjs", ".yarnrc", ".yarnrc.yml", "bunfig.toml"];

const YARN_CODE = /(^|\/)\.yarn\/(releases|plugins)\//;

const PATCH = /(^|\/)patches\/.*\.(patch|diff)$/;

const fileName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

export const isManifest = (path: string): boolean => fileName(path) === "package.json";
export const isLockfile = (path: string): boolean => LOCKFILES.includes(fileName(path));
/** A change to an installed package, which pnpm, yarn, bun or patch-package applies. */
export const isPatch = (path: string): boolean => PATCH.test(path);

/** Whether an install reads this file. */
export function isDependencyFile(path: string): boolean {
  const isSetting = INSTALL_SETTINGS.includes(fileName(path)) || YARN_CODE.test(path);
  return isManifest(path) || isLockfile(path) || isPatch(path) || isSetting;
}
