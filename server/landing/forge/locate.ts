import type { Config } from "../../config/config";
import { UserFacingError } from "../../core/base/errors";
import { isRemoteUrl } from "../../core/base/location";
import type { PullDelivery, PullSettings } from "../../core/model/delivery";
import type { ForgeRepository } from "../../core/model/forge";
import type { Clone } from "../../repository/clone";
import { askGit, git } from "../../repository/git";
import { locateProject } from "../../repository/remote-url";
import { pushRemote } from "../push";
import { repositoryAt } from "./sites";

/** A remote's address as it was written, and as git rewrites it. A URL stands for itself. */
export async function addressesOf(clone: Clone, remote: string): Promise<string[]> {
  if (isRemoteUrl(remote)) return [remote];
  const asks = [
    ["config", `remote.${remote}.url`],
    ["remote", "get-url", "--", remote],
  ];
  const found = await Promise.all(asks.map((args) => askGit(clone.repository, args)));
  return [...new Set(found.filter((address) => address !== null))];
}

/**
 * The remote that pull requests go to, and the one that their branches go to. In a folder that is as with `gh` and
 * `glab`: a remote named upstream is the first, and whatever `git push` would use is the second.
 */
export async function remotesOf(
  clone: Clone,
  target: string,
  fork = "",
): Promise<{ upstream: string; pushTo: string }> {
  const { repository } = clone;
  const remotes = isRemoteUrl(repository) ? [] : (await git(repository, ["remote"])).split("\n");
  if (fork && !remotes.includes(fork) && !isRemoteUrl(fork))
    throw new UserFacingError("usage", "The fork must be a git URL, or the name of a remote of the project's folder.");
  const chosen = fork && (remotes.includes(fork) ? fork : await locateProject(fork));
  if (isRemoteUrl(repository)) return { upstream: repository, pushTo: chosen || repository };
  if (!remotes[0])
    throw new UserFacingError(
      "environment",
      `${repository} has no remote, and so no forge: add one with "git remote add".`,
    );
  const usual = await pushRemote(repository, target);
  const pulled = await askGit(repository, ["config", `branch.${target}.remote`]);
  const upstream = ["upstream", pulled].find((name) => name && remotes.includes(name)) ?? usual;
  return { upstream, pushTo: chosen || usual };
}

async function repositoryBehind(
  config: Config,
  clone: Clone,
  remote: string,
  forge?: string,
): Promise<ForgeRepository> {
  const found = repositoryAt(config, await addressesOf(clone, remote), forge);
  if (found) return found;
  throw new UserFacingError(
    "environment",
    `Holdpoint can't tell which forge ${isRemoteUrl(remote) ? remote : `the remote ${remote}`} is on: name it on the project's page in Settings, or set HOLDPOINT_FORGE to github:URL, gitlab:URL or gitea:URL.`,
  );
}

/** The repository that has the project's issues and pull requests. It asks no server. */
export async function forgeOf(
  config: Config,
  clone: Clone,
  target: string,
  { forge }: PullSettings = {},
): Promise<ForgeRepository> {
  return repositoryBehind(config, clone, (await remotesOf(clone, target)).upstream, forge);
}

/** The project's repository on its forge, and how its pull requests get there. It asks no server. */
export async function locateForge(
  config: Config,
  clone: Clone,
  target: string,
  { forge, fork, draft = false }: PullSettings = {},
): Promise<PullDelivery> {
  const { upstream, pushTo } = await remotesOf(clone, target, fork);
  const repository = await repositoryBehind(config, clone, upstream, forge);
  const source = pushTo === upstream ? repository : await repositoryBehind(config, clone, pushTo, forge);
  if (source.url !== repository.url)
    throw new UserFacingError(
      "environment",
      `The branch would go to ${source.url}, and the pull request to ${repository.url}: name a fork on that forge.`,
    );
  const isFork = source.path.toLowerCase() !== repository.path.toLowerCase();
  return { repository, upstream, pushTo, fork: isFork ? source.path : null, isDraft: draft };
}
