import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { UserFacingError } from "../run/errors";
import type { PackageManager } from "../run/profile";
import { keepEnds } from "../run/text";
import type { Sandbox } from "../sandbox/sandbox";
import type { Environment } from "../settings/environment";
import { isYarnBerry } from "./package-managers";
import { registryAccess } from "./registry-access";

/** What all workspaces on this machine share. */
export interface Machine {
  home: string;
  env: Environment;
  sandbox: Sandbox;
}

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
  signal?: AbortSignal,
): Promise<Toolchain | null> {
  if (manager.name === "npm" && manager.version === null) return null;
  const spec = `${isYarnBerry(manager) ? "@yarnpkg/cli-dist" : manager.name}@${manager.version ?? "latest"}`;
  const tools = join(home, "tools");
  const folder = join(tools, encodeURIComponent(spec).replaceAll("%", "_"));
  const toolchain = { folder, bin: join(folder, "node_modules", ".bin") };
  if (existsSync(folder)) return toolchain;

  await mkdir(tools, { recursive: true, mode: 0o700 });
  const download = await mkdtemp(join(tools, "tmp-"));
  try {
    const access = registryAccess(env);
    const { exitCode, output } = await sandbox.run(
      {
        argv: ["npm", "install", "--prefix", download, "--ignore-scripts", "--no-audit", "--no-fund", spec],
        cwd: download,
        mounts: [{ kind: "write", path: download }, ...access.mounts],
        env: access.env,
        network: true,
      },
      { signal },
    );
    if (exitCode !== 0) {
      throw new UserFacingError(
        "environment",
        `Could not fetch ${spec}: check the registry.\n${keepEnds(output, 1500)}`,
      );
    }
    await rename(download, folder).catch((error: unknown) => {
      if (!existsSync(folder)) throw error;
    });
    return toolchain;
  } finally {
    await rm(download, { recursive: true, force: true });
  }
}
