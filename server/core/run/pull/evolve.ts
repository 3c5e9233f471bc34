import type { Landing } from "../../model/commit";
import type { EventOf, LoggedEvent } from "../events";
import { STANDING, type Patch } from "../patch";
import type { Round, RunPull, RunState } from "../state";

const UNSEEN = { touchedAt: null, checks: [], conflicts: [], problem: null };

/** What an event means for the run's pull request. It comes after all else, and is given the run as it is by then. */
export function followPull(run: RunState, { event, at }: LoggedEvent): Patch {
  const { pull, landing } = run;
  if (event.type === "branch.pushed") return { landing: landing && { ...landing, isPushed: true } };
  if (event.type === "merge.finished") return publish(run, at);
  if (!pull) return {};
  const inRound = (change: Partial<Round>): Patch => ({
    pull: { ...pull, round: pull.round && { ...pull.round, ...change } },
  });
  switch (event.type) {
    case "pull.seen":
      // An ended pull request is not looked at again, so nothing else would let the run go after a crash.
      return {
        pull: { ...see(pull, event), newsSeq: run.seq },
        standing: run.stop?.reason === "pull_request" && event.standing.state !== "open" ? doneWith(pull) : undefined,
      };
    case "pull.lost":
      return { pull: { ...pull, problem: event.problem } };
    case "pull.settled":
      return {
        pull: { ...pull, handled: [...pull.handled, ...event.keys] },
        standing: run.stop?.reason === "pull_request" ? doneWith(pull) : undefined,
      };
    case "pull.handed":
      return beginRound(pull, event, run.seq);
    case "pull.synced": {
      const { base, files } = run.change;
      const isStart = pull.round?.head === null && !pull.round.mergesTarget;
      const withdrawn = run.review.approval ? "Someone else has pushed to the pull request since." : null;
      return {
        ...inRound({ head: event.head, paths: event.paths, ...(isStart && { start: { base, files } }) }),
        // An earlier approval has not seen this head. A branch that was taken over lacks it, and would revert it.
        review: { approval: null, branch: null, ...(withdrawn && { withdrawn }) },
      };
    }
    case "reply.drafted": {
      const others = pull.round?.replies.filter(({ to }) => to !== event.to) ?? [];
      return inRound({ replies: [...others, { to: event.to, text: event.text }] });
    }
    case "checkpoint.answered":
      return event.replies ? inRound({ replies: event.replies.filter(({ text }) => text) }) : {};
    case "run.cancelled":
    case "run.answered":
    case "run.failed": {
      if (landing?.isPushed) return keepPushed(run, pull, landing, at);
      // Only the round ends. The pull request is still there, as it was last approved.
      const { facts, approval, readings } = pull.published;
      const back = { ...facts, review: { approval, readings }, landing: null };
      return { ...back, standing: doneWith(pull), pull: { ...pull, round: null, wasDropped: true } };
    }
    default:
      return {};
  }
}

function doneWith({ published: { landed } }: RunPull): Patch["standing"] {
  return { status: "done", landed, checkpoint: null, stop: null };
}

/** A round that is cancelled after its push can't go back: the pull request has its commit. */
function keepPushed(run: RunState, { number, url, published }: RunPull, { commit }: Landing, at: number): Patch {
  const unvouched = "The answer was cancelled after its push, so its status, report and replies may be missing.";
  const delivered = { remote: run.delivery?.remote ?? null, url, pull: { number, did: "added", unvouched } as const };
  const landed = { ...published.landed, commit, delivered, checkout: undefined };
  const standing = { status: "done", landed, checkpoint: null, stop: null } as const;
  return { ...publish({ ...run, ...standing }, at), standing, landing: null };
}

function publish(run: RunState, at: number): Patch {
  const { landed, delivery, pull, setup, change, packages, gate, evidence, pictures, errands, phase } = run;
  const { url, pull: made } = landed?.delivered ?? {};
  if (!landed || !url || !made || !delivery?.pull) return {};
  const facts = { setup, change, packages, gate, evidence, pictures, errands, phase };
  const published = {
    landed,
    parent: made.did === "added" ? (pull?.round?.head ?? null) : null,
    approval: run.review.approval,
    readings: run.review.readings,
    facts,
  };
  const latest = { published, newsSeq: run.seq, round: null, wasDropped: false };
  if (pull) {
    const moved = made.did === "added" && { ...UNSEEN, head: landed.commit };
    return { pull: { ...pull, ...latest, ...moved, rounds: pull.rounds + 1 } };
  }
  const existing = { number: made.number, url, isReviewed: made.did === "vouched" };
  const standing = { state: "open", isDraft: delivery.pull.isDraft, endedAt: null, mergeCommit: null } as const;
  const fresh = { ...UNSEEN, head: landed.commit, openedAt: at, remarks: [], handled: [], rounds: 0 };
  return {
    delivery: { ...delivery, pull: { ...delivery.pull, existing } },
    pull: { ...existing, ...standing, ...fresh, ...latest },
  };
}

function see(pull: RunPull, { standing, touchedAt, checks, conflicts, remarks, gone }: EventOf<"pull.seen">): RunPull {
  const byId = new Map([...pull.remarks, ...remarks].map((remark) => [remark.id, remark]));
  for (const id of gone) byId.delete(id);
  return { ...pull, ...standing, touchedAt, checks, conflicts, remarks: [...byId.values()], problem: null };
}

/** What was approved is on the forge. The answer needs an approval and a commit message of its own. */
function beginRound(pull: RunPull, { keys, remarks, mergesTarget }: EventOf<"pull.handed">, seq: number): Patch {
  return {
    standing: STANDING.queued,
    pull: {
      ...pull,
      handled: [...pull.handled, ...keys],
      round: { seq, head: null, paths: [], start: null, mergesTarget, remarks, replies: [] },
    },
    change: { settled: [], checkedAgain: null },
    work: { failures: [], replanned: false },
    review: { byPerson: true, approval: null, lastApproval: null, ownMessage: null, withdrawn: null },
  };
}
