import { z } from "zod";
import { Candidate, Sha } from "./verdict";

export const Identity = z.object({ name: z.string(), email: z.string() });
export type Identity = z.infer<typeof Identity>;

/** How a person's checkout stood when its working tree was sent for review. */
export const SentCheckout = z.object({
  head: Sha,
  /** Drafts that were staged, and that the working tree had gone on from. Null is a staged deletion. */
  drafts: z.record(z.string(), Sha.nullable()),
  /** The latest stash, by which a newer one is known. */
  stash: Sha.optional(),
});
export type SentCheckout = z.infer<typeof SentCheckout>;

/** The work that a run with no agent takes through the gate. */
export const ReviewedBranch = z.object({
  branch: z.string(),
  commit: Sha,
  message: z.string(),
  author: Identity,
  /** Everyone else who wrote a commit of it, or whom one credits. */
  coAuthors: z.array(Identity).optional(),
  /** Set for a working tree. `commit` is then a record of it that only Holdpoint's clone has. */
  checkout: SentCheckout.optional(),
  /** Whoever sent it wrote `message`. */
  hasOwnMessage: z.boolean().optional(),
  /** For an undo of several commits: the one that they began from. */
  since: Sha.optional(),
  /** The first and the latest of the runs that reviewed earlier states of this work. */
  earlier: z.object({ first: z.string(), latest: z.string() }).optional(),
});
export type ReviewedBranch = z.infer<typeof ReviewedBranch>;

/** All that goes into a merge's commit, so that any worker makes the identical one. */
export const Landing = Candidate.extend({
  commit: Sha,
  branch: z.string(),
  message: z.string(),
  author: Identity,
  committer: Identity,
  /** Git's own form: seconds, and the offset from UTC. */
  date: z.string(),
  /** In place of the base, for a commit that is added to a pull request. */
  parents: z.array(Sha).optional(),
  /** The whole commit object, if it is signed: signing again would give another. */
  signed: z.string().optional(),
});
export type Landing = z.infer<typeof Landing>;
