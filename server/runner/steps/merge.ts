import { rebaseChange } from "../../project/commits";
import { gitIdentity } from "../../project/repository";
import { commitAsUser, joinTrailers } from "../../project/user-commit";
import type { GitUser } from "../../project/user-git";
import { commitText, proposedMessage, trailersOf, withoutApprovals } from "../../run/commit-message";
import { landingBranch } from "../../run/delivery";
import type { Landing } from "../../run/events";
import type { RunState } from "../../run/state";
import type { Candidate, Verdict } from "../../run/verdict";
import { changeOfTree } from "../changes";
import type { Session } from "../session";

/** The caller has the project's turn in the landing line. */
export async function merge(session: Session, run: RunState): Promise<void> {
  const { clone, signal } = session;
  const { base, tree } = await session.snapshot(run);
  const verdict = run.gate?.verdict;
  const approved = run.landing ?? verdict;
  if (!verdict || approved?.base !== base || approved.tree !== tree)
    throw new Error(`The log of run ${run.id} doesn't rebuild the tree that was approved.`);

  if (!run.landing) {
    const tip = await clone.origin.branchTip(run.task.target, signal);
    if (tip !== base) return rebase(session, { base, tree }, tip);
  }
  const landing = run.landing ?? (await begin(session, run, verdict));
  // It records nothing, but throws for a worker that was frozen meanwhile and has lost the run.
  const publish = async (): Promise<void> => void (await session.record([]));
  const request = { runId: run.id, target: run.task.target, delivery: run.delivery, signal, publish };
  const outcome = await clone.origin.land(landing, request);
  if (outcome.kind === "moved") return rebase(session, { base, tree }, outcome.tip);
  const { commit, delivered } = outcome;
  await session.record([{ type: "merge.finished", commit, branch: landing.branch, delivered }]);
}

function userOf({ pool, signal }: Session): GitUser {
  return { env: pool.machine.env, signal };
}

/** From this record on, the merge can't be cancelled. */
async function begin(session: Session, run: RunState, verdict: Verdict): Promise<Landing> {
  const { clone } = session;
  const proposed = commitText(proposedMessage(run));
  const text = (run.author ?? run.approval?.by) ? withoutApprovals(proposed) : proposed;
  const trailers = trailersOf(run, verdict, await gitIdentity(clone.origin.configuredIn));
  // A model's last lines must not become trailers, so there they get a paragraph of their own.
  const byPerson = run.ownMessage !== null || run.review !== null;
  const message = byPerson ? await joinTrailers(clone, text, trailers) : `${text}\n\n${trailers.join("\n")}\n`;
  const wanted = { base: verdict.base, tree: verdict.tree, message, author: run.review?.author ?? run.author };
  const landing = { ...(await commitAsUser(clone, wanted, userOf(session))), branch: landingBranch(run) };
  await session.record([{ type: "merge.started", ...landing }]);
  return landing;
}

export async function rebase(session: Session, candidate: Candidate, tip: string): Promise<void> {
  await session.clone.fetch(tip, session.signal);
  const { tree, conflicts } = await rebaseChange(session.clone, candidate, tip);
  const { files, blobs } = await changeOfTree(session.clone, tip, tree);
  await session.record([{ type: "change.rebased", base: tip, files, conflicts }], { blobs });
}
