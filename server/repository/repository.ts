import { existsSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import untildify from "untildify";
import { UserFacingError } from "../core/base/errors";
import { isRemoteUrl, unquoted } from "../core/base/location";
import { listSome } from "../core/base/text";
import { askGit, git, tryGit } from "./git";

/** Finds the root of the user's repository from a path as a person types or pastes it. */
export async function locateRepository(typed: string): Promise<string> {
  const path = unquoted(typed);
  if (!path) throw new UserFacingError("usage", "The path is empty: give the folder of a git repository.");
  if (isRemoteUrl(path)) {
    throw new UserFacingError(
      "environment",
      "That is a URL, and this command needs a folder: clone the repository, and give the folder of the clone.",
    );
  }
  const folder = resolve(untildify(path)).replace(/(?<=.)\/\.git$/, "");
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserFacingError("environment", `There is no folder at ${folder}: give the folder of a git repository.`);
  }
  // In a bare repository, git answers the first question and fails at the second.
  const { exitCode, stdout, stderr } = await tryGit(folder, ["rev-parse", "--is-bare-repository", "--show-toplevel"]);
  const [, isBare, top = ""] = /^(?:(true)|false)\n([^]*?)\n?$/.exec(stdout.toString()) ?? [];
  if (exitCode !== 0 && !isBare) {
    throw new UserFacingError(
      "environment",
      stderr.includes("not a git repository")
        ? `${folder} is not a git repository: run "git init" there and commit, or choose another folder.`
        : `git can't open ${folder}: ${stderr.replace(/\s+/g, " ")}`,
    );
  }
  const root = realpathSync(isBare ? await git(folder, ["rev-parse", "--absolute-git-dir"]) : top);
  if ((await git(root, ["rev-list", "--all", "--max-count=1"])) === "") {
    throw new UserFacingError("environment", `${root} has no commits yet: make a first commit, then try again.`);
  }
  return root;
}

export function isInPlace(repository: string): boolean {
  return [".git", "HEAD"].some((name) => existsSync(join(repository, name)));
}

export function requireInPlace(repository: string): void {
  if (isInPlace(repository)) return;
  throw new UserFacingError(
    "environment",
    `The repository at ${repository} is gone: put it back, or give its new folder on the project's page.`,
  );
}

/** Refuses a project that is a URL, since only a checkout has ignored files to lend. */
export function requireFolderToLend(location: string): void {
  if (!isRemoteUrl(location)) return;
  throw new UserFacingError(
    "usage",
    "A project that is a URL has no checkout to copy ignored files from: name none in its Settings, and pass variables to the tests instead.",
  );
}

/** Most recently changed first. */
export async function listBranches(repository: string): Promise<string[]> {
  const format = "--format=%(refname:lstrip=2)";
  return (await git(repository, ["for-each-ref", "--sort=-committerdate", format, "refs/heads"]))
    .split("\n")
    .filter(Boolean);
}

export async function currentBranch(repository: string): Promise<string | null> {
  return (await askGit(repository, ["symbolic-ref", "--quiet", "HEAD"]))?.replace(/^refs\/heads\//, "") ?? null;
}

export function findBranch(repository: string, branch: string): Promise<string | null> {
  return askGit(repository, ["show-ref", "--verify", "--hash", `refs/heads/${branch}`]);
}

/** The commit at the tip of a branch. */
export async function branchTip(repository: string, branch: string): Promise<string> {
  requireInPlace(repository);
  const tip = await findBranch(repository, branch);
  if (tip) return tip;
  const branches = await listBranches(await locateRepository(repository));
  const remedy = branches.length > 0 ? `choose one of ${listSome(branches)}` : 'create one with "git switch -c"';
  throw new UserFacingError("environment", `${repository} has no branch "${branch}": ${remedy}.`);
}

/** Who the user's git configuration says they are. */
export async function gitIdentity(
  repository: string,
  role: "AUTHOR" | "COMMITTER" = "AUTHOR",
): Promise<{ name: string; email: string } | null> {
  const identity = await askGit(repository, ["-c", "user.useConfigOnly=true", "var", `GIT_${role}_IDENT`]);
  const [, name, email] = /^(.*) <(.*)> \d+ \S+$/.exec(identity ?? "") ?? [];
  return name && email ? { name, email } : null;
}
