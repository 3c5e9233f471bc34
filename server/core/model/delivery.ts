import { z } from "zod";
import { ForgeRepository } from "./forge";

/** Where an approved change goes: onto the target, a new branch beside it, a branch of the remote, or a pull request. */
export const LandAs = z.enum(["merge", "branch", "push", "pr"], "A change lands as merge, branch, push or pr.");
export type LandAs = z.infer<typeof LandAs>;

export const PullDelivery = z.object({
  repository: ForgeRepository,
  /** How git reaches that repository, and the one that gets the branch: a remote of the project's folder, or a URL. */
  upstream: z.string(),
  pushTo: z.string(),
  /** The path of the second, if it is another. */
  fork: z.string().nullable(),
  isDraft: z.boolean(),
  /** Set once there is one. A run that reviews someone's pull request has it from the start, and pushes nothing. */
  existing: z.object({ number: z.int(), url: z.string(), isReviewed: z.boolean() }).optional(),
});
export type PullDelivery = z.infer<typeof PullDelivery>;

/** How a change lands when that is on a branch of Holdpoint's, for people to take further. */
export const Delivery = z.object({
  /** The target is such a branch already, and gets one more commit. */
  extend: z.boolean(),
  /** The remote that the branch is pushed to. */
  remote: z.string().nullable(),
  pull: PullDelivery.optional(),
});
export type Delivery = z.infer<typeof Delivery>;

/** What became of a delivery. `url` is the pull request's, or a page that opens one. */
export const Delivered = z.object({
  remote: z.string().nullable(),
  url: z.string().nullable(),
  pull: z
    .object({
      number: z.int(),
      did: z.enum(["opened", "added", "replied", "vouched"]),
      /** Why the commit has no status, where an account that may only fork could not give it one. */
      unvouched: z.string().optional(),
    })
    .optional(),
});
export type Delivered = z.infer<typeof Delivered>;

export const NEW_LOCAL_BRANCH: Delivery = { extend: false, remote: null };

/** How a project's pull requests are made and followed. */
export const PullSettings = z
  .object({
    /** As "KIND:URL", for a remote whose address doesn't tell. */
    forge: z.string().trim().max(2000),
    draft: z.boolean(),
    /** The URL, or the name of a remote, to push to in place of the project's own. */
    fork: z.string().trim().max(2000),
    /** Open issues with this label wait on Home. */
    label: z.string().trim().max(200),
    /** Failed checks, conflicts and the comments of people with write access go to the agent unasked. */
    handOver: z.boolean(),
  })
  .partial();
export type PullSettings = z.infer<typeof PullSettings>;
