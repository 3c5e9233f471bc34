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

const fileName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

export const isManifest = (path: string): boolean => fileName(path) === "package.json";
export const isLockfile = (path: string): boolean => LOCKFILES.includes(fileName(path));

/** Whether an install reads this file. */
export function isDependencyFile(path: string): boolean {
  return isManifest(path) || isLockfile(path) || INSTALL_SETTINGS.includes(fileName(path)) || YARN_CODE.test(path);
}
