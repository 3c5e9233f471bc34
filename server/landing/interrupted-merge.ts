import { existsSync, lstatSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Landing } from "../core/model/commit";
import type { Clone } from "../repository/clone";
import { askGit, git, tryGit } from "../repository/git";

const PATIENCE_MS = 10_000;

/** A file that is there from just before a run's merge writes the user's checkout until it is known how that ended. */
export class WritingMark {
  private readonly file: string;
  /** An earlier try left it, and so was cut short. */
  readonly wasLeft: boolean;

  constructor(clone: Clone, runId: string) {
    this.file = join(clone.folder, `merging-${runId}`);
    this.wasLeft = existsSync(this.file);
  }

  set(): void {
    writeFileSync(this.file, "");
  }

  clear(): void {
    rmSync(this.file, { force: true });
  }
}

/** The git of a Holdpoint that was killed finishes the merge by itself, and may still be at it. `file` is one of git's. */
export async function untilUnlocked(repository: string, file: string): Promise<void> {
  const lock = await git(repository, ["rev-parse", "--path-format=absolute", "--git-path", `${file}.lock`]);
  for (const deadline = Date.now() + PATIENCE_MS; existsSync(lock) && Date.now() < deadline;) await sleep(50);
}

/** Whether a file is as git leaves one that it is killed over: gone, or only the start of its new contents. */
export async function isTorn(folder: string, clone: Clone, { base, tree }: Landing, path: string): Promise<boolean> {
  const staged = await askGit(folder, ["rev-parse", "--verify", "--quiet", `:0:${path}`]);
  const wanted = (await clone.listFiles(tree)).get(path);
  if (!wanted || staged !== ((await clone.listFiles(base)).get(path)?.oid ?? null)) return false;
  const stats = lstatSync(join(folder, path), { throwIfNoEntry: false });
  if (!stats) return true;
  if (!stats.isFile()) return false;
  const { exitCode, stdout } = await tryGit(folder, ["cat-file", "--filters", `--path=${path}`, wanted.oid]);
  const isShorter = exitCode === 0 && stats.size < stdout.length;
  return isShorter && stdout.subarray(0, stats.size).equals(readFileSync(join(folder, path)));
}

/** The first of the user's commits up to `tip` that has every file of the change as it was to land. */
export async function commitThatTook(clone: Clone, { base, tree }: Landing, tip: string): Promise<string | null> {
  await clone.fetch(tip);
  const paths = new Set((await clone.changedFiles(base, tree)).map(({ path }) => path));
  const hasChange = async (commit: string): Promise<boolean> =>
    (await clone.changedFiles(tree, commit)).every(({ path }) => !paths.has(path));
  const commits = await git(clone.gitDir, ["rev-list", "--first-parent", "--reverse", `${base}..${tip}`]);
  for (const commit of commits.split("\n").filter(Boolean)) if (await hasChange(commit)) return commit;
  return null;
}
