import { gitDate, HOLDPOINT_IDENTITY, rebaseChange, writeCommit } from "../../project/commits";
import { land, runTrailer } from "../../project/land";
import { branchTip, gitIdentity } from "../../project/repository";
import type { Landing } from "../../run/events";
import { commitText, proposedMessage } from "../../run/merge-policy";
import type { RunState } from "../../run/state";
import type { Candidate } from "../../run/verdict";
import { changeOfTree } from "../changes";
import type { Session } from "../session";

const turns = new Map<string, Promise<unknown>>();

/** One merge at a time for each project. */
export function merge(session: Session, run: RunState): Promise<void> {
  const turn = (turns.get(run.projectId) ?? Promise.resolve()).then(() => mergeInTurn(session, run));
  turns.set(
    run.projectId,
    turn.catch(() => undefined),
  );
  return turn;
}

async function mergeInTurn(session: Session, run: RunState): Promise<void> {
  const { clone } = session;
  const { base, tree } = await session.snapshot(run);
  const approved = run.landing ?? run.gate?.verdict;
  if (approved?.base !== base || approved.tree !== tree)
    throw new Error(`The log of run ${run.id} doesn't rebuild the tree that was approved.`);

  if (!run.landing) {
    const tip = await branchTip(clone.repository, run.task.target);
    if (tip !== base) return rebase(session, { base, tree }, tip);
  }
  const landing = run.landing ?? (await begin(session, run, { base, tree }));
  const outcome = await land(clone, landing, run.id);
  if (outcome.kind === "moved") return rebase(session, { base, tree }, outcome.tip);
  await session.record([{ type: "merge.finished", commit: outcome.commit, branch: landing.branch }]);
}

/** From this record on, the merge can't be cancelled. */
async function begin(session: Session, run: RunState, candidate: Candidate): Promise<Landing> {
  const committer = (await gitIdentity(session.clone.repository)) ?? HOLDPOINT_IDENTITY;
  const parts = {
    ...candidate,
    message: `${commitText(proposedMessage(run))}\n\n${runTrailer(run.id)}\n`,
    author: run.review?.author ?? committer,
    committer,
    date: gitDate(),
  };
  const landing = { ...parts, branch: run.task.target, commit: await writeCommit(session.clone, parts) };
  await session.record([{ type: "merge.started", ...landing }]);
  return landing;
}

export async function rebase(session: Session, candidate: Candidate, tip: string): Promise<void> {
  await session.clone.fetch(tip);
  const { tree, conflicts } = await rebaseChange(session.clone, candidate, tip);
  const { files, blobs } = await changeOfTree(session.clone, tip, tree);
  await session.record([{ type: "change.rebased", base: tip, files, conflicts }], { blobs });
}
