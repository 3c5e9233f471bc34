import type { Identity, Landing } from "../core/model/commit";
import type { Candidate } from "../core/model/verdict";
import { RUN_TRAILER } from "../core/run/commit-message";
import type { Clone } from "./clone";
import { askGit, git, splitNul, type GitOptions } from "./git";

export const HOLDPOINT_IDENTITY: Identity = { name: "Holdpoint", email: "holdpoint@localhost" };

/** `merged` is a second parent. */
export type CommitParts = Omit<Landing, "commit" | "branch"> & { merged?: string };

/** Writes a commit in the clone. The same parts always give the same commit. */
export function writeCommit(clone: Clone, parts: CommitParts): Promise<string> {
  if (parts.signed) return git(clone.gitDir, ["hash-object", "-t", "commit", "-w", "--stdin"], { input: parts.signed });
  return git(clone.gitDir, ...commitTree(parts, "--no-gpg-sign"));
}

export function commitTree(
  { base, merged, parents = merged ? [base, merged] : [base], tree, message, author, committer, date }: CommitParts,
  signing: "--gpg-sign" | "--no-gpg-sign",
): [string[], GitOptions] {
  const env = {
    GIT_AUTHOR_NAME: author.name,
    GIT_AUTHOR_EMAIL: author.email,
    GIT_AUTHOR_DATE: date,
    GIT_COMMITTER_NAME: committer.name,
    GIT_COMMITTER_EMAIL: committer.email,
    GIT_COMMITTER_DATE: date,
  };
  const lineage = parents.flatMap((parent) => ["-p", parent]);
  return [["-c", "i18n.commitEncoding=UTF-8", "commit-tree", signing, ...lineage, tree], { env, input: message }];
}

/** The present moment in git's own form, with this machine's offset from UTC. */
export function gitDate(now = new Date()): string {
  const east = -now.getTimezoneOffset();
  const offset = String(Math.floor(Math.abs(east) / 60) * 100 + (Math.abs(east) % 60)).padStart(4, "0");
  return `${Math.floor(now.getTime() / 1000)} ${east < 0 ? "-" : "+"}${offset}`;
}

/** Only a real trailer counts: a model's summary could name another run. */
export async function commitOfRun(repository: string, runId: string, range: string): Promise<string | null> {
  const format = `--format=%H %(trailers:key=${RUN_TRAILER},valueonly)`;
  const log = await git(repository, ["log", "-z", "--no-show-signature", format, "-F", `--grep=${runId}`, range, "--"]);
  const records = splitNul(log).map((record) => record.split(/\s/));
  return records.find((words) => words.includes(runId))?.[0] ?? null;
}

export async function isAncestor(repository: string, commit: string, of: string): Promise<boolean> {
  return (await askGit(repository, ["merge-base", "--is-ancestor", commit, of])) !== null;
}

/** The change that takes back a commit, or all from `since` up to it. */
export async function reversalOf(clone: Clone, commit: string, since?: string): Promise<Candidate> {
  const parent = since ?? (await git(clone.gitDir, ["rev-parse", `${commit}^`]));
  // The history that a partial clone gives may lack its files.
  await clone.fetch(parent);
  return { base: commit, tree: await clone.treeOf(parent) };
}
