import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserFacingError } from "../../core/base/errors";
import { listSome } from "../../core/base/text";
import type { Candidate } from "../../core/model/verdict";
import type { Clone } from "../../repository/clone";
import { askGit, git, tryGit } from "../../repository/git";
import { isObjectId } from "../../repository/known-objects";
import { listBranches } from "../../repository/repository";
import { recordWorkingTree } from "../../repository/working-tree";

const DEEPEN = 'run "git fetch --unshallow", or in GitHub Actions give actions/checkout "fetch-depth: 0"';

/** Copies into the clone what `head`, or else the working tree, has changed since it parted from `base`. */
export async function resolveCandidate(clone: Clone, refs: { base: string; head?: string }): Promise<Candidate> {
  const { repository } = clone;
  const isWorkingTree = refs.head === undefined;
  if (isWorkingTree && !existsSync(join(repository, ".git")) && (await repositoryIs(repository, "bare")))
    throw new UserFacingError("usage", `${repository} is bare, so it has no working tree: name a branch with --head.`);
  // In the middle of a merge the working tree descends from both sides, and the other side's work is not the change.
  const names = [refs.base, ...(refs.head === undefined ? ["HEAD", "MERGE_HEAD"] : [refs.head])];
  const [foundTarget, foundHead, merging] = await findCommits(repository, names);
  const target = foundTarget ?? (await refuseRef(repository, "--base", refs.base));
  const head = foundHead ?? (await refuseRef(repository, "--head", refs.head ?? "HEAD"));
  const tips = [target, head, ...(merging ? [merging] : [])];
  const base = target === head ? head : await askGit(repository, ["merge-base", ...tips]);
  if (!base) {
    const sides = `"${refs.base}" and "${refs.head ?? "HEAD"}"`;
    throw new UserFacingError(
      "environment",
      (await repositoryIs(repository, "shallow"))
        ? `This checkout is shallow, and lacks the commit where ${sides} parted: ${DEEPEN}.`
        : `${sides} share no history: give as --base the branch that this work started from.`,
    );
  }
  for (const commit of new Set([base, head])) await fetchCommit(clone, commit);
  const tree = isWorkingTree ? await recordWorkingTree(clone, head) : await clone.treeOf(head);
  const unnamable = await clone.whyNotNamable(base, tree);
  if (unnamable) throw new UserFacingError("environment", `${unnamable} Rename the file, or commit it apart.`);
  return { base, tree };
}

async function fetchCommit(clone: Clone, commit: string): Promise<void> {
  try {
    await clone.fetch(commit);
  } catch (error) {
    // Git's own message for this speaks of corruption.
    if (!(await askGit(clone.repository, ["config", "--get-regexp", "^remote\\..*\\.promisor$"]))) throw error;
    throw new UserFacingError(
      "environment",
      `${clone.repository} is a partial clone, and lacks files of its history: clone it with no filter.`,
    );
  }
}

async function refuseRef(repository: string, flag: string, ref: string): Promise<never> {
  if (!ref.trim()) throw new UserFacingError("usage", `${flag} is empty: give a branch, a tag or a commit.`);
  throw new UserFacingError(
    "environment",
    `${flag} "${ref}" names no commit in ${repository}: ${await remedyFor(repository, ref)}.`,
  );
}

async function remedyFor(repository: string, ref: string): Promise<string> {
  const [onOrigin] = await findCommits(repository, [`origin/${ref}`]);
  if (onOrigin) return `use "origin/${ref}"`;
  if (await repositoryIs(repository, "shallow")) return `this checkout is shallow, so fetch that branch and ${DEEPEN}`;
  const branches = await listBranches(repository);
  return branches.length > 0 ? `fetch it, or name one of its branches (${listSome(branches)})` : "fetch it first";
}

/** The commit that each ref names, if it names one. At some faults git stops, and then the refs after it get none. */
async function findCommits(repository: string, refs: readonly string[]): Promise<(string | undefined)[]> {
  // No ref has a line break in it, and git would take one for the start of another.
  const input = refs.map((ref) => `${ref.replace(/[\r\n]/g, "?")}^{commit}\n`).join("");
  const { stdout } = await tryGit(repository, ["cat-file", "--batch-check=%(objectname)"], { input });
  return stdout
    .toString()
    .split("\n")
    .slice(0, refs.length)
    .map((line) => (isObjectId(line) ? line : undefined));
}

async function repositoryIs(repository: string, kind: "bare" | "shallow"): Promise<boolean> {
  return (await git(repository, ["rev-parse", `--is-${kind}-repository`])) === "true";
}
