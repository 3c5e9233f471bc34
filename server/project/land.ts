import { execa } from "execa";
import { refuse } from "../run/errors";
import type { Landing } from "../run/events";
import { listSome } from "../run/text";
import type { Clone } from "./clone";
import { commitOfRun, writeCommit } from "./commits";
import { git, gitArguments, gitEnvironment, QUIET_CONFIG, tryGit } from "./git";
import type { LandingOutcome } from "./origin";
import { branchTip, currentBranch, findBranch, requireInPlace } from "./repository";
import { alreadyLanded, indexLock, listCheckouts, operationOn, pathsInTheWay } from "./user-checkouts";

export interface LandingOptions {
  runId: string;
  /** The branch is to be made, and so has no tip to compare. */
  create?: boolean;
  /** Called once nothing is in the way, and before the branch moves. If it throws, the branch stays. */
  publish?: () => Promise<void>;
}

/**
 * Puts one commit on the user's branch, if its tip is still the base. It is safe to call again after a crash.
 * Throws a UserFacingError, having changed none of the user's files, when something of theirs is in the way.
 */
export async function land(clone: Clone, landing: Landing, options: LandingOptions): Promise<LandingOutcome> {
  const { repository } = clone;
  const { base, commit, branch } = landing;
  requireInPlace(repository);
  const readTip = (): Promise<string | null> => (options.create ? findBranch : branchTip)(repository, branch);
  const expected = options.create ? null : base;
  const tip = await readTip();
  if (tip !== null && tip !== expected) {
    const landed = await commitOfRun(repository, options.runId, `${base}..${tip}`);
    if (landed) return { kind: "landed", commit: landed };
    if (options.create) refuse(`There is a branch ${branch} already, without this change: rename it, then resume.`);
    return { kind: "moved", tip };
  }

  const checkouts = await listCheckouts(repository);
  for (const checkout of checkouts) {
    const operation = await operationOn(checkout, branch);
    if (operation) refuse(`A ${operation} is under way in ${checkout.folder}: finish or abort it, then resume.`);
  }
  await writeCommit(clone, landing);
  const folder = checkouts.find((checkout) => checkout.branch === branch)?.folder;
  try {
    const leftOver = folder ? await clearWay(clone, landing, folder) : [];
    const quietly = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
    await git(repository, ["-c", "protocol.version=2", "fetch", ...quietly, clone.gitDir, commit]);
    await options.publish?.();
    await (folder ? landInCheckout(landing, folder, leftOver) : moveBranch(clone, branch, expected, commit));
  } catch (error) {
    // Losing the compare-and-swap is no fault: someone else committed first.
    if ((await readTip()) === expected) throw error;
    return land(clone, landing, options);
  }
  return { kind: "landed", commit };
}

/**
 * For a branch that no checkout holds: git refuses this should one have taken it in the meantime.
 * With a `from` of null, the branch must be new.
 */
export async function moveBranch(clone: Clone, branch: string, from: string | null, commit: string): Promise<void> {
  const config = [...QUIET_CONFIG, "receive.denyCurrentBranch=refuse", "receive.autogc=false"].map(
    (setting) => `-c ${setting}`,
  );
  const { exitCode, stderr } = await tryGit(clone.gitDir, [
    ...["push", "--quiet", "--no-signed", "--no-follow-tags", `--receive-pack=git ${config.join(" ")} receive-pack`],
    ...[`--force-with-lease=refs/heads/${branch}:${from ?? ""}`, clone.repository, `${commit}:refs/heads/${branch}`],
  ]);
  if (exitCode !== 0) refuse(`git refused to update ${branch}: ${stderr}`);
}

/** Refuses if the user's work is in the way. Returns the paths that an interrupted merge has written already. */
async function clearWay(clone: Clone, landing: Landing, folder: string): Promise<string[]> {
  const lock = await indexLock(folder);
  if (lock)
    refuse(`git is at work in ${folder}, or was killed there: if it isn't running, delete ${lock}. Then resume.`);
  const paths = (await clone.changedFiles(landing.base, landing.commit)).map(({ path }) => path);
  const overlapping = await pathsInTheWay(folder, paths);
  const theirs: string[] = [];
  for (const path of overlapping) if (!(await alreadyLanded(folder, clone, landing, path))) theirs.push(path);
  if (theirs.length > 0) {
    refuse(`Your uncommitted work on ${listSome(theirs, 10)} is in the way: commit, stash or move it, then resume.`);
  }
  return overlapping;
}

async function landInCheckout(landing: Landing, folder: string, leftOver: readonly string[]): Promise<void> {
  const { base, commit, branch } = landing;
  await whileSwapping(folder, landing, async () => {
    if ((await currentBranch(folder)) !== branch)
      refuse(`${folder} left ${branch} during the merge: resume to try again.`);
    if (leftOver.length > 0) await git(folder, ["update-index", "--add", "--remove", "--", ...leftOver]);
    // It exits with 1 for any edited file, and edits elsewhere are welcome.
    await tryGit(folder, ["update-index", "-q", "--refresh"]);
    const { exitCode, stderr } = await tryGit(folder, [
      "read-tree",
      "-m",
      "-u",
      "--no-recurse-submodules",
      base,
      commit,
    ]);
    if (exitCode !== 0) refuse(`git could not update the files in ${folder} (${stderr}): mend that, then resume.`);
  });
}

/**
 * Holds the branch's lock while the files are updated, and moves the branch only if they were. Moving it alone would
 * leave a staged reverse diff, and the user's next commit would undo the merge.
 */
async function whileSwapping(
  folder: string,
  { base, commit, branch }: Landing,
  updateFiles: () => Promise<void>,
): Promise<void> {
  const args = gitArguments(folder, ["update-ref", "-m", "holdpoint: merge", "--stdin"]);
  const transaction = execa("git", args, { ...gitEnvironment(), reject: false });
  const replies = transaction[Symbol.asyncIterator]();
  const send = async (commands: string, expected: string): Promise<void> => {
    transaction.stdin.write(commands);
    for (let reply = await replies.next(); !reply.done; reply = await replies.next()) {
      if (reply.value === expected) return;
    }
    refuse(`git could not lock ${branch} (${(await transaction).stderr}): mend that, then resume.`);
  };
  try {
    await send(`start\nupdate refs/heads/${branch} ${commit} ${base}\nprepare\n`, "prepare: ok");
    await updateFiles();
    await send("commit\n", "commit: ok");
  } finally {
    // Without a `commit`, the end of its input aborts the transaction.
    transaction.stdin.end();
    await transaction;
  }
}
