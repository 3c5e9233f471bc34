import type { Landing } from "../../core/model/commit";
import { landingBranch } from "../../core/model/landing-branch";
import { commitOf } from "../../core/model/source";
import type { Verdict } from "../../core/model/verdict";
import { commitText, proposedMessage, trailersOf, withoutApprovals } from "../../core/run/commit-message";
import type { RunEvent } from "../../core/run/events";
import { presentResult } from "../../core/run/gate-state";
import type { RunState } from "../../core/run/state";
import { landCommit } from "../../landing/land";
import type { Arrival, SentWork } from "../../landing/request";
import { commitAsUser, joinTrailers } from "../../landing/user-commit";
import { gitIdentity } from "../../repository/repository";
import type { GitUser } from "../../repository/user-git";
import { uninterrupted } from "../../system/uninterrupted";
import type { App } from "../app";
import type { Session } from "../session";
import { requireStorable } from "../storable";
import { rebase } from "./conflicts";
import { recordLanded } from "./landed";
import { tipOfTarget } from "./pull-branch";

/** Calls a landing off at the last moment, with the events that say why. */
class CalledOff extends Error {
  constructor(readonly events: RunEvent[]) {
    super("The landing was called off.");
  }
}

/** The caller has the project's turn in the landing line. `objections` says if the verdict or the approval holds no more. */
export async function merge(
  { forges }: App,
  session: Session,
  run: RunState,
  objections: () => Promise<RunEvent[]>,
): Promise<void> {
  const { clone } = session;
  const { base, tree } = await session.snapshot(run);
  const verdict = presentResult(run.gate)?.verdict;
  const approved = run.landing ?? verdict;
  if (!verdict || approved?.base !== base || approved.tree !== tree)
    throw new Error(`The log of run ${run.id} doesn't rebuild the tree that was approved.`);

  if (!run.landing) {
    const tip = await tipOfTarget(session, run);
    if (tip !== base) return rebase(session, { base, tree }, tip);
    await requireStorable(session.journal, clone, run, { base, tree });
  }
  const publish = async (): Promise<void> => {
    // A merge that was blocked may have waited for days, and only here is it known not to have gone through.
    const events = await objections();
    if (events.length > 0) throw new CalledOff(events);
    if (run.landing) await requireStorable(session.journal, clone, run, { base, tree });
    // Recording no events still throws if this worker was frozen meanwhile and has lost the run.
    await session.record([]);
  };
  const begin = async (parents?: string[]): Promise<Landing> =>
    run.landing ?? makeCommit(session, run, verdict, parents);
  try {
    if (run.delivery?.pull) {
      const { landAsPull } = await import("./pull-request");
      const putOnBranch = (landing: Landing): Promise<Arrival | null> => land(session, run, landing, publish);
      return await landAsPull(forges, session, run, { verdict, begin, publish, putOnBranch });
    }
    const landing = await begin();
    // A signal to stop waits for the outcome to be recorded.
    await uninterrupted(async () => {
      const arrival = await land(session, run, landing, publish);
      if (arrival) await recordLanded(session, run, { ...arrival, branch: landing.branch });
    });
  } catch (error) {
    if (!(error instanceof CalledOff)) throw error;
    await session.record(error.events);
  }
}

/** Null if the target has moved, and the change has been rebased instead. */
async function land(
  session: Session,
  run: RunState,
  landing: Landing,
  publish: () => Promise<void>,
): Promise<Arrival | null> {
  const { id: runId, task, delivery } = run;
  const { clone, signal } = session;
  const sent = await sentWork(session, run);
  const request = { runId, target: task.target, delivery, signal, publish, sent, again: run.landing !== null };
  const outcome = await landCommit(clone, landing, request);
  if (outcome.kind === "landed") return outcome;
  if (outcome.leftBehind?.length) await session.record([{ type: "merge.interrupted", paths: outcome.leftBehind }]);
  await rebase(session, landing, outcome.tip);
  return null;
}

async function sentWork({ journal }: Session, { source, change }: RunState): Promise<SentWork | undefined> {
  if (source.kind !== "branch" || !source.checkout) return undefined;
  const events = change.handEdited ? await journal.readEvents() : [];
  const wasHandedBack = events.some(({ event }) => event.type === "change.replaced" && event.by === "hand_back");
  return { ...source.checkout, branch: source.branch, commit: source.commit, wasHandedBack };
}

function userOf({ app, signal }: Session): GitUser {
  return { env: app.config.env, signal };
}

/** From this record on, the merge can't be cancelled. */
async function makeCommit(session: Session, run: RunState, verdict: Verdict, parents?: string[]): Promise<Landing> {
  const { clone } = session;
  const proposed = commitText(proposedMessage(run));
  const text = (run.author ?? run.review.approval?.by) ? withoutApprovals(proposed) : proposed;
  const trailers = trailersOf(run, verdict, await gitIdentity(clone.origin.configuredIn));
  // A model's last lines must not become trailers, so there they get a paragraph of their own.
  const byPerson = run.review.ownMessage !== null || !run.agent;
  const message = byPerson ? await joinTrailers(clone, text, trailers) : `${text}\n\n${trailers.join("\n")}\n`;
  const wanted = {
    base: verdict.base,
    tree: verdict.tree,
    message,
    author: commitOf(run.source)?.author ?? run.author,
    ...(parents && { parents }),
  };
  const landing = { ...(await commitAsUser(clone, wanted, userOf(session))), branch: landingBranch(run) };
  await session.record([{ type: "merge.started", ...landing }]);
  return landing;
}
