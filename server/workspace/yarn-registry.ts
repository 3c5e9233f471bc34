import { posix } from "node:path";
import type { Profile } from "../core/model/profile";
import type { CommandResult } from "../sandbox/command";
import type { WorkspaceFiles } from "./files";
import { isYarnBerry } from "./package-managers";
import type { RegistryAccess } from "./registry-access";

const PUBLIC_TARBALL = /(?<=^ {2}resolved "?)https?:\/\/registry\.(?:yarnpkg\.com|npmjs\.org)\/([^"#\s]+)/gm;
const ANY_TARBALL = /(?<=^ {2}resolved "?)[^"#\s]+/gm;

/**
 * Makes yarn download from `registry`, the one that npm would use, unless yarn was given its own. Left alone, yarn 1
 * goes to the host that each line of the lockfile names, and later versions read no .npmrc.
 */
export async function withYarnRegistry(
  {
    files,
    profile,
    access,
    registry,
  }: { files: WorkspaceFiles; profile: Profile; access: RegistryAccess; registry: string },
  download: (env: Record<string, string>) => Promise<CommandResult>,
): Promise<CommandResult> {
  const inRoot = (name: string): string => posix.join(profile.root, name);
  if (isYarnBerry(profile.packageManager)) {
    const settings = `${files.readText(inRoot(".yarnrc.yml")) ?? ""}\n${access.settings}`;
    if (access.env.YARN_NPM_REGISTRY_SERVER || /^npmRegistryServer:/m.test(settings)) return download({});
    return download({ YARN_NPM_REGISTRY_SERVER: registry, YARN_UNSAFE_HTTP_WHITELIST: new URL(registry).hostname });
  }

  const settings = `${files.readText(inRoot(".yarnrc")) ?? ""}\n${access.settings}`;
  const chosen = (
    access.env.YARN_REGISTRY ??
    /^"?registry"? +"?(http[^"\s]+)/m.exec(settings)?.[1] ??
    registry
  ).replace(/\/?$/, "/");
  const rewrite = (pattern: RegExp, replace: (url: string, path: string) => string): void => {
    const lockfile = files.readText(inRoot("yarn.lock"));
    const rewritten = lockfile?.replace(pattern, replace);
    if (rewritten && rewritten !== lockfile) files.write(inRoot("yarn.lock"), Buffer.from(rewritten));
  };
  // The lockfile's hashes still vouch for what arrives, and afterwards its lines get their own hosts back.
  const originals = new Map<string, string>();
  rewrite(PUBLIC_TARBALL, (url, path) => {
    originals.set(chosen + path, url);
    return chosen + path;
  });
  try {
    return await download({ YARN_REGISTRY: chosen });
  } finally {
    rewrite(ANY_TARBALL, (url) => originals.get(url) ?? url);
  }
}
