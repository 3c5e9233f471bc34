import { readFileSync, realpathSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { SKIPPED_HOOKS, type HookName } from "../../core/model/hooks";
import { askGit, git, splitNul } from "../git";

export interface InstalledHook {
  name: HookName;
  /** The real path, with links followed. It is from the repository's root, unless it lies outside. */
  path: string;
  text: string;
}

/** The hooks that git would run in the user's folder. They are only read. */
export async function installedHooks(repository: string): Promise<InstalledHook[]> {
  const folder = await hooksFolder(repository);
  return SKIPPED_HOOKS.flatMap((name) => {
    try {
      const file = realpathSync(join(folder, name));
      const stats = statSync(file);
      if (!stats.isFile() || !(stats.mode & 0o111)) return [];
      const inside = relative(repository, file);
      return { name, path: inside.startsWith("../") ? file : inside, text: readFileSync(file, "utf8") };
    } catch {
      // Git can't run what is missing or unreadable either.
      return [];
    }
  });
}

async function hooksFolder(repository: string): Promise<string> {
  const values = await askGit(repository, ["config", "-z", "--type=path", "--get-all", "core.hooksPath"]);
  // The last value is Holdpoint's own, which turns hooks off.
  const configured = splitNul(values ?? "").at(-2);
  return resolve(repository, configured ?? join(await git(repository, ["rev-parse", "--git-common-dir"]), "hooks"));
}
