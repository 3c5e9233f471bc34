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

const PREFIX = "holdpoint/";
const WORDS_IN_NAME = 5;

export function isDeliveryBranch(branch: string): boolean {
  return branch.startsWith(PREFIX);
}

/** The branch that gets a run's commit. */
export function landingBranch(run: {
  id: string;
  task: { goal: string; target: string };
  delivery: Delivery | null;
}): string {
  if (!run.delivery || run.delivery.extend) return run.task.target;
  const plain = run.task.goal.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const words = plain.split("\n", 1)[0]?.match(/[a-z0-9]{1,20}/g) ?? [];
  return PREFIX + [...words.slice(0, WORDS_IN_NAME), run.id].join("-");
}

/** As an order: "Merge into main". */
export function describeLanding(branch: string, delivery: Delivery | null | undefined): string {
  if (!delivery) return `Merge into ${branch}`;
  if (delivery.remote) return `Push ${branch} to ${delivery.remote}`;
  return delivery.extend ? `Add a commit to ${branch}` : `Create the branch ${branch}`;
}

export function describeLanded(
  { branch, commit }: { branch: string; commit: string },
  delivered: Delivered | null | undefined,
  takenAlong = false,
): string {
  const short = commit.slice(0, 7);
  if (takenAlong) return `The merge was cut short, and your own commit ${short} took its files onto ${branch}`;
  if (!delivered) return `Merged into ${branch} as ${short}`;
  return delivered.remote
    ? `Pushed ${branch} to ${delivered.remote} as ${short}`
    : `Delivered on ${branch} as ${short}`;
}
