import { z } from "zod";

/** Where an approved change goes: onto the target, onto a new branch beside it, or onto a branch of the remote. */
export const LandAs = z.enum(["merge", "branch", "push"], "A change lands as merge, branch or push.");
export type LandAs = z.infer<typeof LandAs>;

/** How a change lands when that is on a branch of Holdpoint's, for people to take further. */
export const Delivery = z.object({
  /** The target is such a branch already, and gets one more commit. */
  extend: z.boolean(),
  /** The remote that the branch is pushed to. */
  remote: z.string().nullable(),
});
export type Delivery = z.infer<typeof Delivery>;

/** What became of a delivery. `url` opens the pull request. */
export const Delivered = z.object({ remote: z.string().nullable(), url: z.string().nullable() });
export type Delivered = z.infer<typeof Delivered>;

export const NEW_LOCAL_BRANCH: Delivery = { extend: false, remote: null };
