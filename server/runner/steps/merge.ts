import type { Landing } from "../../core/model/commit";
import { landingBranch } from "../../core/model/landing-branch";
import { commitOf } from "../../core/model/source";
import type { Verdict } from "../../core/model/verdict";
import { commitText, proposedMessage, trailersOf, withoutApprovals } from "../../core/run/commit-message";
import type { RunEvent } from "../../core/run/events";
import { presentResult } from "../../core/run/gate-state";
import type { RunState } from "../../core/run/state";
import { landCommit } from "../../landing/land";
import type { LandingRequest, SentWork } from "../../landing/request";
import { commitAsUser, joinTrailers } from "../../landing/user-commit";
import { gitIdentity } from "../../repository/repository";
import type { GitUser } from "../../repository/user-git";
import { uninterrupted } from "../../system/uninterrupted";
import type { Session } from "../session";
import { requireStorable } from "../storable";
import { rebase } from "./conflicts";

/** Calls a landing off at the last moment, with the events that say why. */
class CalledOff extends Error {
  constructor(readonly events: RunEvent[]) {
    super("The landing was called off.");
  }
}

/** The caller has the project's turn in the landing line. `objections` says if the verdict or the approval holds no more. */
export async function merge(session: Session, run: RunState, objections: () => Promise<RunEvent[]>): Promise<void> {
  const { clone, signal } = session;
  const { base, tree } = await session.snapshot(run);
  const verdict = presentResult(run.gate)?.verdict;
  const approved = run.landing ?? verdict;
  if (!verdict || approved?.base !== base || approved.tree !== tree)
    throw new Error(`The log of run ${run.id} doesn't rebuild the tree that was approved.`);

  if (!run.landing) {
    const tip = await clone.origin.branchTip(run.task.target, signal);
    if (tip !== base) return rebase(session, { base, tree }, tip);
    await requireStorable(session.journal, clone, run, { base, tree });
  }
  const landing = run.landing ?? (await begin(session, run, verdict));
  const publish = async (): Promise<void> => {
    // A merge that was blocked may have waited for days, and only here is it known not to have gone through.
    const events = await objections();
    if (events.length > 0) throw new CalledOff(events);
    if (run.landing) await requireStorable(session.journal, clone, run, { base, tree });
    // Recording no events still throws if this worker was frozen meanwhile and has lost the run.
    await session.record([]);
  };
  const { id: runId, task, delivery } = run;
  const sent = await sentWork(session, run);
  const request = { runId, target: task.target, delivery, signal, publish, sent, again: run.landing !== null };
  // A signal to stop waits for the outcome to be recorded.
  await uninterrupted(() => finish(session, run, landing, request));
}

async function finish(session: Session, run: RunState, landing: Landing, request: LandingRequest): Promise<void> {
  const outcome = await landCommit(session.clone, landing, request).catch((error: unknown) => {
    if (error instanceof CalledOff) return { kind: "called off", events: error.events } as const;
    throw error;
  });
  if (outcome.kind === "called off") await session.record(outcome.events);
  else if (outcome.kind === "moved") {
    if (outcome.leftBehind?.length) await session.record([{ type: "merge.interrupted", paths: outcome.leftBehind }]);
    await rebase(session, landing, outcome.tip);
  } else {
    const { commit, delivered, takenAlong, checkout } = outcome;
    const landed = { commit, branch: landing.branch, delivered: delivered ?? null, takenAlong: takenAlong ?? false };
    // This comes first, since after a crash only a merge that has not finished is taken up again.
    await session.services?.tellOfUndo({ ...run, landed });
    await session.record([{ type: "merge.finished", commit, branch: landing.branch, delivered, takenAlong, checkout }]);
  }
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
async function begin(session: Session, run: RunState, verdict: Verdict): Promise<Landing> {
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
  };
  const landing = { ...(await commitAsUser(clone, wanted, userOf(session))), branch: landingBranch(run) };
  await session.record([{ type: "merge.started", ...landing }]);
  return landing;
}
