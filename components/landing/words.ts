import { count } from "@/server/core/base/text";
import type { Delivery, LandAs, PullDelivery } from "@/server/core/model/delivery";
import { FORGE_NAMES } from "@/server/core/model/forge";
import { describeLanding, landingBranch } from "@/server/core/model/landing-branch";
import type { RunView } from "@/server/core/views/view";

export function wayOf(delivery: Delivery | null): LandAs {
  if (delivery?.pull) return "pr";
  return !delivery ? "merge" : delivery.remote ? "push" : "branch";
}

/** The run reviews someone's pull request, so approving it gives a status and makes no commit. */
export const onlyVouches = ({ delivery }: RunView): boolean => delivery?.pull?.existing?.isReviewed === true;

export const makesCommit = (run: RunView): boolean => !onlyVouches(run) && run.pull?.round?.changesFiles !== false;

/** What approving does: on the merge bar's button, and as the title, the description and the button of its dialog. */
export interface ApprovalWords {
  consequence: string;
  title: string;
  description: string;
  verb: string;
}

/** `replies` is how many would be posted. */
export function approvalWords(run: RunView, replies: number): ApprovalWords {
  const { files, task, delivery } = run;
  const change = count(files.length, "file");
  const title = describeLanding(landingBranch(run), delivery);
  const description = `What lands is exactly what the gate passed. If ${task.target} has moved, the change is rebased and checked again first.`;
  const usual = { title, description };
  if (!delivery) {
    const consequence = `Merge ${change} into ${task.target}`;
    return { ...usual, consequence, title: consequence, verb: "Approve and merge" };
  }
  if (delivery.pull) return { title, ...pullWords(run, delivery.pull, replies) };
  if (delivery.remote)
    return { ...usual, consequence: `Push ${change} to ${delivery.remote}`, verb: "Approve and push" };
  const consequence = `Commit ${change} to ${delivery.extend ? "the" : "a new"} branch`;
  return { ...usual, consequence, verb: "Approve and commit" };
}

function pullWords(
  run: RunView,
  { repository, fork, isDraft, existing }: PullDelivery,
  replies: number,
): Omit<ApprovalWords, "title"> & { title?: string } {
  const { target } = run.task;
  if (!existing) {
    return {
      consequence: `Open a ${isDraft ? "draft " : ""}pull request`,
      description: `What the gate passed is pushed${fork ? ` to the fork ${fork}` : ""}, and proposed for ${target} of ${repository.path} on ${FORGE_NAMES[repository.kind]}. If ${target} has moved, the change is rebased and checked again first.`,
      verb: "Approve and open it",
    };
  }
  const name = `pull request #${existing.number}`;
  if (existing.isReviewed) {
    return {
      consequence: `Vouch for ${name}`,
      description: `Its commit ${run.review?.commit.slice(0, 7)} gets Holdpoint’s status, which says that the gate passed and who approved. Nothing is pushed or merged, and a later commit has no status until it is reviewed too.`,
      verb: "Approve and vouch",
    };
  }
  const posted = replies === 1 ? "1 reply is posted" : `${replies} replies are posted`;
  if (makesCommit(run)) {
    return {
      consequence: `Add to ${name}`,
      description: `What the gate passed is pushed as one more commit${replies > 0 ? `, and ${posted}` : ""}. If someone has pushed meanwhile, their work is kept, and the whole is checked again first.`,
      verb: "Approve and add it",
    };
  }
  const consequence = replies > 0 ? `Reply on ${name}` : "End this round";
  return {
    consequence,
    title: consequence,
    description: `This round changed no file, so no commit is added, and ${replies > 0 ? posted : "there is no reply to post"}.`,
    verb: replies > 0 ? "Approve and reply" : "Approve",
  };
}

export const ROUND_ENDS = "Only this round is given up, with its edits and replies. The pull request stays as it is.";
