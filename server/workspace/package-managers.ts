import semver from "semver";
import type { PackageManager } from "../core/model/profile";
import { readNpmrc } from "./npmrc";

export type Argv = [string, ...string[]];

/** Every command here downloads, and so must run no package's code. */
export interface PackageManagerCommands {
  /** Installs what the lockfile says, and fails if the manifests disagree with it. */
  frozen: Argv;
  /** Like `frozen`, but it keeps what is installed. */
  verify: Argv;
  /** Installs what the manifests say, and brings the lockfile in line. */
  update: Argv;
  add(specs: string[], dev: boolean): Argv;
  remove(names: string[]): Argv;
  env(cache: string): Record<string, string>;
}

/** pnpm reads npm's variables up to version 10, and only its own after that. */
function pnpmSettings(settings: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(settings).flatMap(([name, value]) =>
      ["npm", "pnpm"].map((tool) => [`${tool}_config_${name}`, value]),
    ),
  );
}

/** For every command in a workspace: use the package manager that was fetched, and leave the install as it is. */
export function managerEnvironment(manager: PackageManager): Record<string, string> {
  if (manager.name === "pnpm") {
    return pnpmSettings({
      update_notifier: "false",
      verify_deps_before_run: "false",
      manage_package_manager_versions: "false",
      package_manager_strict: "false",
      pm_on_fail: "ignore",
    });
  }
  if (manager.name !== "yarn") return {};
  // Later versions of yarn refuse a variable that they don't know.
  if (!isYarnBerry(manager)) return { YARN_IGNORE_PATH: "1", YARN_IGNORE_ENGINES: "true" };
  return {
    YARN_IGNORE_PATH: "1",
    // Plug'n'Play would hide packages from the compiler, and keeps them where a clean checkout would lose them.
    YARN_NODE_LINKER: "node-modules",
    YARN_INSTALL_STATE_PATH: "node_modules/.yarn-install-state.gz",
    YARN_ENABLE_TELEMETRY: "0",
  };
}

/** Beside the flags, for a project's own install command and for the installs that a git dependency starts. */
export function scriptsOff(manager: PackageManager): Record<string, string> {
  const forYarn: Record<string, string> = isYarnBerry(manager)
    ? { YARN_ENABLE_SCRIPTS: "0" }
    : { YARN_IGNORE_SCRIPTS: "true" };
  return { ...pnpmSettings({ ignore_scripts: "true" }), ...forYarn };
}

/**
 * npm 12 fetches nothing from git or by address unless it is told to. A project that doesn't ask for that npm was
 * written for one that does, and gets it only because it came with Node. What `npmrc` says holds either way.
 */
export function otherSources(manager: PackageManager, npmrc: string): Record<string, string> {
  if (manager.name !== "npm" || (majorVersion(manager) ?? 0) >= 12) return {};
  const settings = readNpmrc(npmrc);
  const unsaid = ["git", "remote"].filter((source) => !settings.has(`allow-${source}`));
  return Object.fromEntries(unsaid.map((source) => [`npm_config_allow_${source}`, "all"]));
}

export function majorVersion({ version }: PackageManager): number | null {
  return version === null ? null : (semver.minVersion(version)?.major ?? null);
}

export function isYarnBerry(manager: PackageManager): boolean {
  return manager.name === "yarn" && (majorVersion(manager) ?? 1) > 1;
}

export function commandsFor(manager: PackageManager): PackageManagerCommands {
  const withFlags = (
    flags: string[],
    words: { frozen: string[]; verify?: string[]; update: string[]; add: string[]; remove: string[] },
  ): Omit<PackageManagerCommands, "env"> => ({
    frozen: [manager.name, ...words.frozen, ...flags],
    verify: [manager.name, ...(words.verify ?? words.frozen), ...flags],
    update: [manager.name, ...words.update, ...flags],
    add: (specs, dev) => [manager.name, ...words.add, ...(dev ? ["-D"] : []), ...flags, ...specs],
    remove: (names) => [manager.name, ...words.remove, ...flags, ...names],
  });
  /** A project that commits no lockfile is not given one. */
  const unlocked = (settings: Record<string, string>): Record<string, string> => (manager.lockfile ? {} : settings);

  switch (manager.name) {
    case "npm":
      return {
        ...withFlags(["--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline", "--engine-strict=false"], {
          frozen: ["ci"],
          verify: ["ci", "--dry-run"],
          update: ["install"],
          add: ["install"],
          remove: ["uninstall"],
        }),
        env: (cache) => ({ npm_config_cache: cache, ...unlocked({ npm_config_package_lock: "false" }) }),
      };
    case "pnpm":
      return {
        // Flags, because a project's pnpm-workspace.yaml may win over variables.
        ...withFlags(["--config.ignore-scripts=true", "--config.engine-strict=false"], {
          frozen: ["install", "--frozen-lockfile"],
          update: ["install", "--no-frozen-lockfile"],
          add: ["add", "--ignore-workspace-root-check"],
          remove: ["remove"],
        }),
        env: (cache) =>
          pnpmSettings({
            store_dir: `${cache}/store`,
            cache_dir: `${cache}/metadata`,
            // Hard links would let an install script change the store that other workspaces share.
            package_import_method: "clone-or-copy",
            enable_global_virtual_store: "false",
            side_effects_cache: "false",
            confirm_modules_purge: "false",
            ...unlocked({ lockfile: "false" }),
          }),
      };
    case "yarn":
      return isYarnBerry(manager)
        ? {
            ...withFlags(["--mode=skip-build"], {
              frozen: ["install", "--immutable"],
              update: ["install", "--no-immutable"],
              add: ["add"],
              remove: ["remove"],
            }),
            env: (cache) => ({ YARN_GLOBAL_FOLDER: cache, YARN_NM_MODE: "classic" }),
          }
        : {
            ...withFlags(["--ignore-scripts", "--ignore-engines", "--non-interactive"], {
              frozen: ["install", "--frozen-lockfile"],
              update: ["install", ...(manager.lockfile ? [] : ["--no-lockfile"])],
              add: ["add", "--ignore-workspace-root-check", ...(manager.lockfile ? [] : ["--no-lockfile"])],
              remove: ["remove", "--ignore-workspace-root-check"],
            }),
            env: (cache) => ({ YARN_CACHE_FOLDER: cache }),
          };
    case "bun":
      return {
        ...withFlags(["--ignore-scripts", "--backend=copyfile"], {
          frozen: ["install", "--frozen-lockfile"],
          update: ["install"],
          add: ["add"],
          remove: ["remove"],
        }),
        env: (cache) => ({ BUN_INSTALL_CACHE_DIR: cache, ...unlocked({ BUN_CONFIG_SKIP_SAVE_LOCKFILE: "1" }) }),
      };
  }
}
