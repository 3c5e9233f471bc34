import { join } from "node:path";
import semver from "semver";
import type { PackageManager } from "../core/model/profile";
import type { Machine } from "./machine";
import { reachOf, type NodeBuild } from "./node/build";
import { isYarnBerry, majorVersion } from "./package-managers";
import { installTool } from "./tools";

export interface Toolchain {
  folder: string;
  bin: string;
}

/**
 * Fetches the package manager at the version that the repository pins. The user's own copy is no use: it may be
 * another version, and it lives where the sandbox can't see. Null means that Node's own npm will do.
 */
export async function ensureToolchain(
  machine: Machine,
  manager: PackageManager,
  node: NodeBuild,
  signal?: AbortSignal,
): Promise<Toolchain | null> {
  if (manager.name === "npm" && manager.version === null) return null;
  const spec = `${packageOf(manager, node)}@${manager.version ?? "latest"}`;
  const reach = reachOf(node);
  const folder = await installTool(machine, [spec], {
    signal,
    trial: (draft) => ({
      argv: [join(draft, "node_modules", ".bin", manager.name), "--version"],
      cwd: draft,
      mounts: [{ kind: "write", path: draft }, ...reach.mounts],
      path: reach.path,
    }),
    whyBroken: `${spec} does not run here, on Node ${node.version}: name a Node that it supports in the project's .nvmrc.`,
  });
  return { folder, bin: join(folder, "node_modules", ".bin") };
}

function packageOf(manager: PackageManager, node: NodeBuild): string {
  if (isYarnBerry(manager)) return "@yarnpkg/cli-dist";
  // pnpm 11 needs Node 22.13, but has a build that brings its own.
  const needsOwnNode = manager.name === "pnpm" && majorVersion(manager) === 11 && semver.lt(node.version, "22.13.0");
  return needsOwnNode ? "@pnpm/exe" : manager.name;
}
