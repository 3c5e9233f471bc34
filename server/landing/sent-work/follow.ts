import { refuse, UserFacingError } from "../../core/base/errors";
import { listSome } from "../../core/base/text";
import type { Landing } from "../../core/model/commit";
import type { Clone } from "../../repository/clone";
import { isAncestor } from "../../repository/commits";
import { git } from "../../repository/git";
import { currentBranch } from "../../repository/repository";
import { REVIEWED_TRAILER } from "../../repository/reviewed-branch";
import { operationIn, uncommittedPaths } from "../../repository/user-checkouts";
import { untilUnlocked, type WritingMark } from "../interrupted-merge";
import { InTheWay } from "../obstacles";
import type { SentWork } from "../request";
import { swapCheckout, updateCheckout } from "../swap-checkout";
import { commitAsUser } from "../user-commit";
import type { Standing } from "./files";
import { planMove, type Plan } from "./plan";
import { carryOut, copyToUser, requireWayClear } from "./write";

// The checkout that work was sent from follows its landing, so that only what has not landed is left uncommitted.

/** For a checkout that is on the branch that gets the commit. It gives the function that lands. */
export async function prepareOnTarget(
  clone: Clone,
  landing: Landing,
  sent: SentWork,
  mark: WritingMark,
): Promise<() => Promise<void>> {
  const standing = { branch: landing.branch, head: landing.base, wasCutShort: mark.wasLeft };
  try {
    const plan = await planMove(clone, landing, sent, standing);
    await requireWayClear(clone, plan);
    return () => carryOut(clone, plan, (steps) => swapCheckout(clone.repository, landing, steps), mark);
  } catch (error) {
    if (!(error instanceof InTheWay)) throw error;
    refuse(`${error.message} Stash or move it, then resume.`);
  }
}

/** For after the commit has landed, which nothing here can take back. It says what became of the checkout. */
export async function followLanding(clone: Clone, landing: Landing, sent: SentWork, target: string): Promise<string> {
  try {
    return await catchUp(clone, landing, sent, target);
  } catch (error) {
    if (!(error instanceof UserFacingError)) throw error;
    // The run is over, so a remedy that ends in resuming it is left out.
    const why = error.message.replace(/: [^:]*\bresume\b[^:]*$/, ".");
    return `Your checkout could not follow. ${why} To catch up, commit your work and run "git merge ${landing.branch}".`;
  }
}

async function catchUp(clone: Clone, landing: Landing, sent: SentWork, target: string): Promise<string> {
  const { repository } = clone;
  for (const file of ["HEAD", "index"]) await untilUnlocked(repository, file);
  const branch = await currentBranch(repository);
  const head = await git(repository, ["rev-parse", "--verify", "HEAD"]);
  if (await isAncestor(repository, landing.commit, head)) return whatIsLeft(repository);
  const operation = await operationIn(repository);
  if (operation) refuse(`A ${operation} is under way in it.`);

  const isOwnBranch = branch === sent.branch && branch !== target;
  const elsewhere = `Your checkout is on ${branch ?? "no branch"}, and was left as it is.`;
  if (!isOwnBranch && !(await isAncestor(repository, sent.head, head))) return elsewhere;
  await clone.fetch(head);
  const plan = await planMove(clone, landing, sent, { branch, head });
  if (!isOwnBranch && !plan.holdsWork) return elsewhere;
  await requireWayClear(clone, plan);
  if (branch !== target)
    return `${await mergeBack(clone, landing, sent, plan, { branch, head })} ${await whatIsLeft(repository)}`;

  // The work was delivered on a new branch, and the target must not get it.
  if (head !== landing.base) refuse(`${target} has moved.`);
  const script = 'git "$@" symbolic-ref -m "holdpoint: deliver" HEAD "refs/heads/$BRANCH"';
  await carryOut(clone, plan, (steps) =>
    updateCheckout(repository, {
      ...steps,
      script: `${steps.script} && ${script}`,
      env: { ...steps.env, BRANCH: landing.branch },
    }),
  );
  return `Your checkout has switched to ${landing.branch}. ${await whatIsLeft(repository)}`;
}

async function whatIsLeft(repository: string): Promise<string> {
  const left = await uncommittedPaths(repository);
  return left.length > 0 ? `Still uncommitted in your checkout: ${listSome(left)}.` : "Your checkout is clean.";
}

/** A branch with commits of its own gets a merge commit, so that none is rewritten and a later review has only what is new. */
async function mergeBack(
  clone: Clone,
  landing: Landing,
  sent: SentWork,
  plan: Plan,
  { branch, head }: Standing,
): Promise<string> {
  const name = branch ?? "HEAD";
  const isBehind = plan.tree === landing.tree && (await isAncestor(clone.repository, head, landing.commit));
  let { commit } = landing;
  if (!isBehind) {
    // Commits that were made meanwhile may hold nothing but the work that was sent.
    const reviewed = plan.tree === landing.tree ? head : sent.head;
    const message = `Merge branch '${landing.branch}' into ${name}\n\n${REVIEWED_TRAILER}: ${reviewed}\n`;
    const wanted = { base: head, merged: landing.commit, tree: plan.tree, message };
    ({ commit } = await commitAsUser(clone, wanted, { env: clone.env }));
    await copyToUser(clone, [commit, `^${head}`, `^${landing.commit}`]);
  }
  await carryOut(clone, plan, (steps) => swapCheckout(clone.repository, { branch, base: head, commit }, steps));
  return isBehind ? `${name} has moved up to that commit.` : `That commit was merged back into ${name}.`;
}
