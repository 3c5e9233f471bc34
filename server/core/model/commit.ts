import { z } from "zod";
import { Candidate, Sha } from "./verdict";

export const Identity = z.object({ name: z.string(), email: z.string() });
export type Identity = z.infer<typeof Identity>;

/** The work that a run with no agent takes through the gate. */
export const ReviewedBranch = z.object({
  branch: z.string(),
  commit: Sha,
  message: z.string(),
  author: Identity,
  /** Everyone else who wrote a commit of it, or whom one credits. */
  coAuthors: z.array(Identity).optional(),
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
  /** The whole commit object, if it is signed: signing again would give another. */
  signed: z.string().optional(),
});
export type Landing = z.infer<typeof Landing>;
