import semver from "semver";
import type { PackageManager } from "../run/profile";

type Argv = [string, ...string[]];

/** Every command here but `runScripts` downloads, and so must run no package's code. */
export interface PackageManagerCommands {
  /** Installs what the lockfile says, and fails if the manifests disagree with it. */
  frozen: Argv;
  /** Installs what the manifests say, and brings the lockfile in line. */
  update: Argv;
  add(specs: string[], dev: boolean): Argv;
  remove(names: string[]): Argv;
  /** Runs the install scripts that a download left out. */
  runScripts: Argv | null;
  env(cache: string): Record<string, string>;
}

export function isYarnBerry({ name, version }: PackageManager): boolean {
  return name === "yarn" && (semver.minVersion(version ?? "1")?.major ?? 1) > 1;
}

export function commandsFor(manager: PackageManager): PackageManagerCommands {
  const withFlags = (
    flags: string[],
    words: { frozen: string[]; update: string[]; add: string[]; remove: string[] },
  ): Omit<PackageManagerCommands, "runScripts" | "env"> => ({
    frozen: [manager.name, ...words.frozen, ...flags],
    update: [manager.name, ...words.update, ...flags],
    add: (specs, dev) => [manager.name, ...words.add, ...(dev ? ["-D"] : []), ...flags, ...specs],
    remove: (names) => [manager.name, ...words.remove, ...flags, ...names],
  });

  switch (manager.name) {
    case "npm":
      return {
        ...withFlags(["--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"], {
          frozen: ["ci"],
          update: ["install"],
          add: ["install"],
          remove: ["uninstall"],
        }),
        runScripts: ["npm", "rebuild"],
        env: (cache) => ({
          npm_config_cache: cache,
          ...(manager.lockfile ? {} : { npm_config_package_lock: "false" }),
        }),
      };
    case "pnpm":
      return {
        ...withFlags(["--config.ignore-scripts=true", "--config.confirm-modules-purge=false"], {
          frozen: ["install", "--frozen-lockfile"],
          update: ["install", "--no-frozen-lockfile"],
          add: ["add", "--ignore-workspace-root-check"],
          remove: ["remove"],
        }),
        runScripts: ["pnpm", "rebuild", "--recursive"],
        // Hard links would let an install script change the store that other workspaces share.
        env: (cache) => ({
          npm_config_store_dir: `${cache}/store`,
          npm_config_cache_dir: `${cache}/metadata`,
          npm_config_package_import_method: "clone-or-copy",
          npm_config_engine_strict: "false",
          ...(manager.lockfile ? {} : { npm_config_lockfile: "false" }),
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
            runScripts: ["yarn", "rebuild"],
            env: (cache) => ({ YARN_GLOBAL_FOLDER: cache, YARN_NODE_LINKER: "node-modules" }),
          }
        : {
            ...withFlags(["--ignore-scripts", "--ignore-engines", "--non-interactive"], {
              frozen: ["install", "--frozen-lockfile"],
              update: ["install"],
              add: ["add", "--ignore-workspace-root-check"],
              remove: ["remove", "--ignore-workspace-root-check"],
            }),
            runScripts: ["npm", "rebuild"],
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
        runScripts: null,
        env: (cache) => ({ BUN_INSTALL_CACHE_DIR: cache }),
      };
  }
}
