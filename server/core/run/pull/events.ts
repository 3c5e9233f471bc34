import { z } from "zod";
import { PullCheck, PullStanding, Remark, Reply } from "../../model/forge";
import { Sha } from "../../model/verdict";
import { event } from "../define-event";

/** The keys of concerns. */
const keys = z.array(z.string());

export const PULL_EVENTS = [
  /** The landing's commit is on the forge, so the landing can no longer be called off. */
  event("branch.pushed", {}),
  /** What the forge now says. `remarks` are only the new and the edited ones, and `gone` the ids of the deleted. */
  event("pull.seen", {
    standing: PullStanding,
    touchedAt: z.string(),
    checks: z.array(PullCheck),
    /** The paths in which it conflicts with its target. */
    conflicts: z.array(z.string()),
    remarks: z.array(Remark),
    gone: z.array(z.string()),
    /** In a line, for the timeline. */
    news: z.string(),
  }),
  /** The forge can't be asked. The next `pull.seen` ends that. */
  event("pull.lost", { problem: z.string() }),
  /** Nothing on the pull request needs a person any more, or one has chosen to leave these as they are. */
  event("pull.settled", { keys }),
  /** A round begins. The agent knows `remarks`, which are ids, by their places in that list, from 1. */
  event("pull.handed", { keys, remarks: z.array(z.string()), mergesTarget: z.boolean() }),
  /** The run's files hold all that the pull request has at this commit, where it changes these paths. */
  event("pull.synced", { head: Sha, paths: z.array(z.string()) }),
  /** It waits for the merge checkpoint, and takes the place of an earlier one to that remark. */
  event("reply.drafted", Reply.shape),
] as const;
