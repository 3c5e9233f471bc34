import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Clone } from "../../project/clone";
import { askGit, git, splitNul } from "../../project/git";

// A split index would be written into the user's git directory, and `safecrlf` refuses files that are fine to check.
const OWN_INDEX = {
  "core.splitIndex": "false",
  "core.sparseCheckout": "false",
  "index.sparse": "false",
  "core.safecrlf": "false",
};

/**
 * The tree that `git add --all` would stage on top of `head`, which the clone must hold. Git runs in the user's
 * repository, so that their ignore rules and line-ending settings apply, but its index and objects go to the clone.
 */
export async function recordWorkingTree(clone: Clone, head: string, home: string): Promise<string> {
  const { repository } = clone;
  const noFilters = await filtersTurnedOff(repository);
  const reading = { env: asVariables(noFilters) };
  // Judged by size and time, so this lists some files that prove equal once their line endings are converted.
  const diff = ["diff-index", "-z", "--name-status", "--no-renames", "--ignore-submodules=dirty", head, "--"];
  const fields = splitNul(await git(repository, diff, reading));
  const deleted = fields.filter((_, index) => index % 2 === 1 && fields[index - 1] === "D");
  const touched = fields.filter((_, index) => index % 2 === 1 && fields[index - 1] !== "D");
  const others = ["ls-files", "-z", "--others", "--exclude-standard", "--exclude=node_modules/"];
  // A nested repository is listed as a folder. CI often keeps the data folder in the checkout, to cache it.
  const untracked = splitNul(await git(repository, others, reading)).filter(
    (path) => !path.endsWith("/") && !join(repository, path).startsWith(`${home}/`),
  );

  const folder = await mkdtemp(join(clone.folder, "tmp-"));
  try {
    const env = {
      ...asVariables({ ...noFilters, ...OWN_INDEX }),
      GIT_INDEX_FILE: join(folder, "index"),
      GIT_OBJECT_DIRECTORY: join(clone.gitDir, "objects"),
    };
    const update = (options: string[], paths: string[]): Promise<string> =>
      git(repository, ["update-index", ...options, "-z", "--stdin"], {
        env,
        input: paths.map((path) => `${path}\0`).join(""),
      });
    await git(repository, ["read-tree", "--no-recurse-submodules", head], { env });
    await update(["--force-remove"], deleted);
    await update(["--add", "--remove", "--replace"], [...touched, ...untracked]);
    return await git(repository, ["write-tree"], { env });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** A filter may be a script in the very change that is being checked. Git skips one whose commands are empty. */
async function filtersTurnedOff(repository: string): Promise<Record<string, string>> {
  const keys = await askGit(repository, [
    "config",
    "-z",
    "--name-only",
    "--get-regexp",
    "^filter\\..*\\.(clean|smudge|process|required)$",
  ]);
  return Object.fromEntries(splitNul(keys ?? "").map((key) => [key, key.endsWith(".required") ? "false" : ""]));
}

/** Unlike `-c`, these variables can name a filter with "=" in its name. They follow any that the user has set. */
function asVariables(config: Record<string, string>): Record<string, string> {
  let index = Number(process.env.GIT_CONFIG_COUNT ?? 0);
  const variables: Record<string, string> = {};
  for (const [key, value] of Object.entries(config)) {
    variables[`GIT_CONFIG_KEY_${index}`] = key;
    variables[`GIT_CONFIG_VALUE_${index++}`] = value;
  }
  return { ...variables, GIT_CONFIG_COUNT: `${index}` };
}
