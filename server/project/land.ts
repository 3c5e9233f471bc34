import { execa } from "execa";
import { UserFacingError } from "../run/errors";
import type { Landing } from "../run/events";
import { listSome } from "../run/text";
import type { Clone } from "./clone";
import { writeCommit } from "./commits";
import { askGit, git, gitArguments, gitEnvironment, QUIET_CONFIG, tryGit } from "./git";
import { branchTip, currentBranch } from "./repository";
import { alreadyLanded, listCheckouts, operationOn, pathsInTheWay } from "./user-checkouts";

export type LandingOutcome = { kind: "landed"; commit: string } | { kind: "moved"; tip: string };

/** Ends a commit message, and is how a commit is found again after the user has rebased it. */
export function runTrailer(runId: string): string {
  return `Holdpoint-Run: ${runId}`;
}

function inTheWay(message: string): never {
  throw new UserFacingError("conflict", message);
}

/**
 * Puts one commit on the user's branch, if its tip is still the base. It is safe to call again after a crash.
 * Throws a UserFacingError, having changed none of the user's files, when something of theirs is in the way.
 */
export async function land(clone: Clone, landing: Landing, runId: string): Promise<LandingOutcome> {
  const { repository } = clone;
  const { base, branch } = landing;
  const tip = await branchTip(repository, branch);
  if (tip !== base) {
    const commit = await askGit(repository, [
      "rev-list",
      "-1",
      "--fixed-strings",
      `--grep=${runTrailer(runId)}`,
      `${base}..${tip}`,
    ]);
    return commit ? { kind: "landed", commit } : { kind: "moved", tip };
  }

  const checkouts = await listCheckouts(repository);
  for (const checkout of checkouts) {
    const operation = await operationOn(checkout, branch);
    if (operation) inTheWay(`A ${operation} is under way in ${checkout.folder}: finish or abort it, then resume.`);
  }
  const commit = await writeCommit(clone, landing);
  const holder = checkouts.find((checkout) => checkout.branch === branch);
  try {
    await (holder
      ? landInCheckout(clone, { ...landing, commit }, holder.folder)
      : moveBranch(clone, branch, base, commit));
  } catch (error) {
    // Losing the compare-and-swap is no fault: someone else committed first.
    if ((await branchTip(repository, branch)) === base) throw error;
    return land(clone, landing, runId);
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
  if (exitCode !== 0) inTheWay(`git refused to update ${branch}: ${stderr}`);
}

async function landInCheckout(clone: Clone, landing: Landing, folder: string): Promise<void> {
  const { base, commit, branch } = landing;
  const paths = (await clone.changedFiles(base, commit)).map(({ path }) => path);
  const overlapping = await pathsInTheWay(folder, paths);
  const theirs: string[] = [];
  for (const path of overlapping) if (!(await alreadyLanded(folder, clone, landing, path))) theirs.push(path);
  if (theirs.length > 0) {
    inTheWay(`Your uncommitted work on ${listSome(theirs, 10)} is in the way: commit, stash or move it, then resume.`);
  }

  await git(folder, [
    "-c",
    "protocol.version=2",
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    clone.gitDir,
    commit,
  ]);
  await whileSwapping(folder, landing, async () => {
    if ((await currentBranch(folder)) !== branch)
      inTheWay(`${folder} left ${branch} during the merge: resume to try again.`);
    if (overlapping.length > 0) await git(folder, ["update-index", "--add", "--remove", "--", ...overlapping]);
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
    if (exitCode !== 0) inTheWay(`git could not update the files in ${folder} (${stderr}): mend that, then resume.`);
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
    inTheWay(`git could not lock ${branch} (${(await transaction).stderr}): mend that, then resume.`);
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
