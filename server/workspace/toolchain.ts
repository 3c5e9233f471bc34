import { rm } from "node:fs/promises";
import { join } from "node:path";
import semver from "semver";
import { UserFacingError } from "../core/base/errors";
import { keepEnds } from "../core/base/text";
import type { PackageManager } from "../core/model/profile";
import type { Command } from "../sandbox/command";
import type { Machine } from "./machine";
import { makeOnce } from "./make-once";
import { reachOf, type NodeBuild } from "./node/build";
import { isYarnBerry, majorVersion } from "./package-managers";
import { registryAccess } from "./registry-access";

export interface Toolchain {
  folder: string;
  bin: string;
}

/**
 * Fetches the package manager at the version that the repository pins. The user's own copy is no use: it may be
 * another version, and it lives where the sandbox can't see. Null means that Node's own npm will do.
 */
export async function ensureToolchain(
  { home, env, sandbox }: Machine,
  manager: PackageManager,
  node: NodeBuild,
  signal?: AbortSignal,
): Promise<Toolchain | null> {
  if (manager.name === "npm" && manager.version === null) return null;
  const spec = `${packageOf(manager, node)}@${manager.version ?? "latest"}`;
  const folder = join(home, "tools", encodeURIComponent(spec).replaceAll("%", "_"));
  await makeOnce(folder, signal, async (draft) => {
    const access = registryAccess(env);
    const mounts = [{ kind: "write" as const, path: draft }];
    const reach = reachOf(node);
    const commands: Command[] = [
      {
        argv: ["npm", "install", "--prefix", draft, "--ignore-scripts", "--no-audit", "--no-fund", spec],
        cwd: draft,
        mounts: [...mounts, ...access.mounts],
        env: { ...access.env, npm_config_cache: join(draft, "cache") },
        network: true,
      },
      // bun and the newer pnpm come as native programs, which their install scripts put in place. npm 12 would skip those.
      {
        argv: ["npm", "rebuild", "--prefix", draft],
        cwd: draft,
        mounts,
        env: { npm_config_dangerously_allow_all_scripts: "true" },
      },
      {
        argv: [join(draft, "node_modules", ".bin", manager.name), "--version"],
        cwd: draft,
        mounts: [...mounts, ...reach.mounts],
        path: reach.path,
      },
    ];
    for (const command of commands) {
      const { exitCode, output } = await sandbox.run(command, { signal });
      if (exitCode === 0) continue;
      const fault = command.network
        ? `Could not fetch ${spec}: check the version and your registry settings.`
        : `${spec} does not run here, on Node ${node.version}: name a Node that it supports in the project's .nvmrc.`;
      throw new UserFacingError("environment", `${fault}\n${keepEnds(output.trim(), 1500)}`);
    }
    await rm(join(draft, "cache"), { recursive: true, force: true });
  });
  return { folder, bin: join(folder, "node_modules", ".bin") };
}

function packageOf(manager: PackageManager, node: NodeBuild): string {
  if (isYarnBerry(manager)) return "@yarnpkg/cli-dist";
  // pnpm 11 needs Node 22.13, but has a build that brings its own.
  const needsOwnNode = manager.name === "pnpm" && majorVersion(manager) === 11 && semver.lt(node.version, "22.13.0");
  return needsOwnNode ? "@pnpm/exe" : manager.name;
}
