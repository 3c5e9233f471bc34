import { serverUrl } from "../../config/environment";
import { refuse } from "../../core/base/errors";
import type { Landing } from "../../core/model/commit";
import type { Delivered } from "../../core/model/delivery";
import { landingBranch } from "../../core/model/landing-branch";
import { commitOf } from "../../core/model/source";
import type { Verdict } from "../../core/model/verdict";
import { commitText, proposedMessage } from "../../core/run/commit-message";
import type { Vouching } from "../../core/run/pull/description";
import type { RunState } from "../../core/run/state";
import type { Forge, Pull } from "../../landing/forge/forge";
import type { Forges } from "../../landing/forge/forges";
import { openOnce, postReplies, renewReport, requireOpen, vouch, wordsOf } from "../../landing/forge/publish";
import { Remote } from "../../landing/forge/remote";
import type { Arrival } from "../../landing/request";
import { isAncestor, writeCommit } from "../../repository/commits";
import { gitIdentity } from "../../repository/repository";
import { uninterrupted } from "../../system/uninterrupted";
import type { Session } from "../session";
import { recordLanded } from "./landed";
import { carryOver, requireBaseOnTarget, requirePullDelivery } from "./pull-branch";

/** What every landing does in the same way. */
interface Means {
  verdict: Verdict;
  /** Gives the commit, which is made and recorded only once. */
  begin(parents?: string[]): Promise<Landing>;
  /** Throws if the landing must be called off. */
  publish(): Promise<void>;
  putOnBranch(landing: Landing): Promise<Arrival | null>;
}

/** What the forge has by now, and is yet to be vouched for. */
interface Sent {
  pull: Pull;
  commit: string;
  did: NonNullable<Delivered["pull"]>["did"];
  checkout?: string;
}

interface Sending extends Means {
  session: Session;
  run: RunState;
  forge: Forge;
  vouchingFor(commit: string): Vouching;
}

/** Opens a pull request, adds an answer to one, or vouches for someone else's. It can be cut off anywhere, and done again. */
export async function landAsPull(forges: Forges, session: Session, run: RunState, means: Means): Promise<void> {
  const { repository, existing } = requirePullDelivery(run);
  const forge = await forges.open(repository);
  const person = run.review.approval?.by ?? (await gitIdentity(session.clone.origin.configuredIn));
  const approver = person?.name ?? (await forge.account());
  const vouchingFor = (commit: string): Vouching => ({ verdict: means.verdict, commit, approver });
  const sending = { ...means, session, run, forge, vouchingFor };
  const known = existing && (await forge.pull(existing.number));
  const sent = await (!known ? open(sending) : existing.isReviewed ? pass(sending, known) : add(sending, known));
  if (!sent) return;

  const { pull, commit, did, checkout } = sent;
  const dashboard = serverUrl(session.app.config.env);
  const link = dashboard ? `${dashboard}/runs/${run.id}` : null;
  const unvouched = await vouch(forge, run, { pull, commit, vouching: vouchingFor(commit), link });
  if (run.pull) {
    // It is read again, since someone may have edited the description during the push.
    await renewReport(forge, run, await forge.pull(pull.number), vouchingFor(commit));
    await postReplies(forge, run);
  }
  const delivered = {
    remote: run.delivery?.remote ?? null,
    url: pull.url,
    pull: { number: pull.number, did, unvouched },
  };
  await recordLanded(session, run, {
    commit,
    branch: did === "vouched" ? pull.branch : landingBranch(run),
    delivered,
    checkout,
  });
}

async function open(sending: Sending): Promise<Sent | null> {
  const { session, run, forge } = sending;
  const delivery = requirePullDelivery(run);
  const source = { branch: landingBranch(run), fork: delivery.fork };
  // A forge that can't be asked stops the landing before anything is pushed.
  await forge.findPull(source);
  if (!run.landing) await requireBaseOnTarget(session, run, sending.verdict.base);
  const landing = await sending.begin();
  let checkout: string | undefined;
  if (!run.landing?.isPushed) {
    const arrival = await uninterrupted(async () => {
      const arrived = await sending.putOnBranch(landing);
      if (arrived) await session.record([{ type: "branch.pushed" }]);
      return arrived;
    });
    if (!arrival) return null;
    checkout = arrival.checkout;
  }
  const { commit } = landing;
  const message = commitText(proposedMessage(run));
  const words = await wordsOf(session.clone, run, delivery, message, sending.vouchingFor(commit));
  const pull = await openOnce(forge, { ...source, ...words, target: run.task.target, isDraft: delivery.isDraft });
  return { pull, commit, did: "opened", checkout };
}

async function pass(sending: Sending, pull: Pull): Promise<Sent> {
  const commit = commitOf(sending.run.source)?.commit;
  if (!commit) throw new Error(`Run ${sending.run.id} reviews no commit.`);
  requireOpen(pull);
  const { target } = sending.run.task;
  if (pull.target !== target)
    refuse(
      `Pull request #${pull.number} was judged for ${target}, and now goes into ${pull.target}: cancel this, and review it again.`,
    );
  await sending.publish();
  return { pull, commit, did: "vouched" };
}

async function add(sending: Sending, pull: Pull): Promise<Sent | null> {
  const { session, run, verdict } = sending;
  const { clone, signal } = session;
  const from = run.pull?.round?.head;
  if (!from) throw new Error(`Run ${run.id} has no round to add.`);
  if (run.landing?.isPushed) return { pull, commit: run.landing.commit, did: "added" };

  const branch = landingBranch(run);
  const remote = await Remote.of(clone, requirePullDelivery(run).pushTo, "push", signal);
  // A push that a crash kept from being recorded may have been merged since.
  if (pull.head !== run.landing?.commit) requireOpen(pull);
  await remote.fetch(from);
  const hasBase = await isAncestor(clone.gitDir, verdict.base, from);
  const moved = async (tip: string): Promise<null> => (await carryOver(session, run, from, tip), null);
  if (!run.landing) {
    const tip = await remote.fetchTip(branch);
    if (tip !== from) return moved(tip);
    if (!hasBase) await requireBaseOnTarget(session, run, verdict.base);
    if (hasBase && verdict.tree === (await clone.treeOf(from))) {
      await sending.publish();
      return { pull, commit: from, did: "replied" };
    }
  }
  const landing = await sending.begin(hasBase ? [from] : [from, verdict.base]);
  if (pull.head !== landing.commit) {
    await writeCommit(clone, landing);
    await sending.publish();
    const tip = await remote.add(landing.commit, branch, from);
    if (tip) return moved(tip);
  }
  await session.record([{ type: "branch.pushed" }]);
  return { pull, commit: landing.commit, did: "added" };
}
