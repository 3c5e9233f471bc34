import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { git, splitNul, tryGit } from "./git";

export const WORKTREE_INCLUDE = ".worktreeinclude";

/** The ignored files of a checkout that its .worktreeinclude names, in the patterns of a .gitignore. */
export async function includedFiles(repository: string): Promise<string[]> {
  if (!existsSync(join(repository, WORKTREE_INCLUDE))) return [];
  const list = ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${WORKTREE_INCLUDE}`];
  const notPackages = ":(exclude,glob)**/node_modules/**";
  const named = splitNul(await git(repository, ["--no-literal-pathspecs", ...list, "--", notPackages]));
  const files = named.filter((path) => statSync(join(repository, path), { throwIfNoEntry: false })?.isFile());
  // It exits with 1 if it ignores none of them.
  const { stdout } = await tryGit(repository, ["--no-literal-pathspecs", "check-ignore", "-z", "--stdin"], {
    input: files.map((path) => `${path}\0`).join(""),
  });
  return splitNul(stdout.toString());
}
