import type { Delivered, Delivery } from "./delivery";
import type { IssueLink } from "./forge";
import { goalWithoutTitle } from "./issue-goal";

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
  issue?: IssueLink | null;
}): string {
  if (!run.delivery || run.delivery.extend) return run.task.target;
  const plain = goalWithoutTitle(run).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const words = plain.split("\n", 1)[0]?.match(/[a-z0-9]{1,20}/g) ?? [];
  return PREFIX + [...words.slice(0, WORDS_IN_NAME), run.id].join("-");
}

/** As an order: "Merge into main". */
export function describeLanding(branch: string, delivery: Delivery | null | undefined): string {
  if (!delivery) return `Merge into ${branch}`;
  const { existing, isDraft } = delivery.pull ?? {};
  if (existing) return `${existing.isReviewed ? "Vouch for" : "Add to"} pull request #${existing.number}`;
  if (delivery.pull) return `Open a ${isDraft ? "draft " : ""}pull request from ${branch}`;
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
  if (delivered.pull) {
    const pull = `pull request #${delivered.pull.number}`;
    return {
      opened: `Opened ${pull} with ${short}`,
      added: `Added ${short} to ${pull}`,
      replied: `Ended a round on ${pull}, with no new commit`,
      vouched: `Vouched for ${short} of ${pull}`,
    }[delivered.pull.did];
  }
  return delivered.remote
    ? `Pushed ${branch} to ${delivered.remote} as ${short}`
    : `Delivered on ${branch} as ${short}`;
}
