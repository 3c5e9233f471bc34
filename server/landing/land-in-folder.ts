import { rm } from "node:fs/promises";
import { join } from "node:path";
import { refuse } from "../core/base/errors";
import { listSome } from "../core/base/text";
import type { Landing } from "../core/model/commit";
import type { Clone } from "../repository/clone";
import { commitOfRun, writeCommit } from "../repository/commits";
import { onlyFiltersOf } from "../repository/forms/filters";
import { git, QUIET_CONFIG, tryGit } from "../repository/git";
import { branchTip, findBranch, requireInPlace } from "../repository/repository";
import { listCheckouts } from "../repository/user-checkouts";
import { commitThatTook, isTorn, untilUnlocked, WritingMark } from "./interrupted-merge";
import { alreadyLanded, operationOn, pathsInTheWay, requireIndexFree } from "./obstacles";
import type { LandingOutcome, SentWork } from "./request";
import { prepareOnTarget } from "./sent-work/follow";
import { swapCheckout } from "./swap-checkout";

export interface LandingOptions {
  runId: string;
  /** The branch is to be made, and so has no tip to compare. */
  create?: boolean;
  /** This landing has been tried before, and may have got some way. */
  again?: boolean;
  /** Called once nothing is in the way, and before the branch moves. If it throws, the branch stays. */
  publish?: () => Promise<void>;
  sent?: SentWork;
}

/**
 * Puts one commit on the user's branch, if its tip is still the base. It is safe to call again after a crash.
 * Throws a UserFacingError, having changed none of the user's files, when something of theirs is in the way.
 */
export async function landInFolder(clone: Clone, landing: Landing, options: LandingOptions): Promise<LandingOutcome> {
  requireInPlace(clone.repository);
  const mark = new WritingMark(clone, options.runId);
  if (mark.wasLeft) await untilUnlocked(clone.repository, `refs/heads/${landing.branch}`);
  const outcome = await attempt(clone, landing, options, mark);
  if (outcome.kind === "landed") mark.clear();
  return outcome;
}

async function attempt(
  clone: Clone,
  landing: Landing,
  options: LandingOptions,
  mark: WritingMark,
): Promise<LandingOutcome> {
  const { repository } = clone;
  const { base, commit, branch } = landing;
  const readTip = (): Promise<string | null> => (options.create ? findBranch : branchTip)(repository, branch);
  const expected = options.create ? null : base;
  const tip = await readTip();
  if (tip !== null && tip !== expected) {
    const landed = await commitOfRun(repository, options.runId, `${base}..${tip}`);
    if (landed) return { kind: "landed", commit: landed };
    if (options.create) refuse(`There is a branch ${branch} already, without this change: rename it, then resume.`);
    return options.again ? afterMove(clone, landing, tip, mark) : { kind: "moved", tip };
  }

  const checkouts = await listCheckouts(repository);
  for (const checkout of checkouts) {
    const operation = await operationOn(checkout, branch);
    if (operation) refuse(`A ${operation} is under way in ${checkout.folder}: finish or abort it, then resume.`);
  }
  await writeCommit(clone, landing);
  const folder = checkouts.find((checkout) => checkout.branch === branch)?.folder;
  try {
    const land = folder
      ? await prepareCheckout(clone, landing, folder, options, mark)
      : () => moveBranch(clone, branch, expected, commit);
    const quietly = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
    await git(repository, ["-c", "protocol.version=2", "fetch", ...quietly, clone.gitDir, commit]);
    await options.publish?.();
    await land();
  } catch (error) {
    // Losing the compare-and-swap is no fault: someone else committed first.
    if ((await readTip()) === expected) throw error;
    return attempt(clone, landing, options, mark);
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

/** Refuses if the user's work is in the way. Otherwise it gives the function that lands in this checkout. */
async function prepareCheckout(
  clone: Clone,
  landing: Landing,
  folder: string,
  { sent }: LandingOptions,
  mark: WritingMark,
): Promise<() => Promise<void>> {
  const cutShort = mark.wasLeft ? `An earlier try at this merge was cut short while it wrote ${folder}. ` : "";
  await requireIndexFree(folder, cutShort);
  if (sent && folder === clone.repository) return prepareOnTarget(clone, landing, sent, mark);
  const leftOver = await clearWay(clone, landing, folder, mark, cutShort);
  return () => landInCheckout(clone, landing, folder, leftOver, mark);
}

/** What an interrupted merge has left in a checkout. */
interface LeftOver {
  written: string[];
  torn: string[];
}

async function clearWay(
  clone: Clone,
  landing: Landing,
  folder: string,
  mark: WritingMark,
  cutShort: string,
): Promise<LeftOver> {
  const leftOver: LeftOver = { written: [], torn: [] };
  const theirs: string[] = [];
  for (const path of await pathsInTheWay(folder, await pathsOf(clone, landing))) {
    if (await alreadyLanded(folder, clone, landing, path)) leftOver.written.push(path);
    else if (mark.wasLeft && (await isTorn(folder, clone, landing, path))) leftOver.torn.push(path);
    else theirs.push(path);
  }
  if (theirs.length === 0) return leftOver;
  refuse(
    `${cutShort}Your uncommitted work on ${listSome(theirs, 10)} is in the way: commit, stash or move it, then resume.`,
  );
}

async function pathsOf(clone: Clone, { base, tree }: Landing): Promise<string[]> {
  return (await clone.changedFiles(base, tree)).map(({ path }) => path);
}

async function landInCheckout(
  clone: Clone,
  landing: Landing,
  folder: string,
  leftOver: LeftOver,
  mark: WritingMark,
): Promise<void> {
  const { written, torn } = leftOver;
  await swapCheckout(folder, landing, {
    script: `git "$@" read-tree -m -u --no-recurse-submodules ${landing.base} ${landing.commit}`,
    env: await onlyFiltersOf(clone, landing),
    async beforeWriting() {
      for (const path of torn) await rm(join(folder, path), { force: true });
      if (written.length > 0) await git(folder, ["update-index", "--add", "--remove", "--replace", "--", ...written]);
      // It exits with 1 for any edited file, and edits elsewhere are welcome.
      await tryGit(folder, ["update-index", "-q", "--refresh"]);
      mark.set();
    },
    onDeclined() {
      if (!mark.wasLeft) mark.clear();
    },
  });
}

/** The branch has moved without this run's commit. A try that was cut short may have left its files to be committed. */
async function afterMove(clone: Clone, landing: Landing, tip: string, mark: WritingMark): Promise<LandingOutcome> {
  const commit = await commitThatTook(clone, landing, tip);
  if (commit) return { kind: "landed", commit, takenAlong: true };
  const uncommitted = new Set(mark.wasLeft ? await clone.origin.uncommitted(landing.branch) : []);
  return { kind: "moved", tip, leftBehind: (await pathsOf(clone, landing)).filter((path) => uncommitted.has(path)) };
}
