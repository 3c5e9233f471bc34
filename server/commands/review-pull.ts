import { refuse, UserFacingError } from "../core/base/errors";
import { firstLine } from "../core/base/text";
import type { ReviewedBranch } from "../core/model/commit";
import type { Delivery } from "../core/model/delivery";
import { squash } from "../core/model/squash";
import { locateForge } from "../landing/forge/locate";
import { Remote } from "../landing/forge/remote";
import { numberIn } from "../landing/forge/sites";
import type { Clone } from "../repository/clone";
import { commitsAhead } from "../repository/reviewed-branch";
import type { App } from "../runner/app";
import type { Project } from "../store/projects";

export interface PullToReview {
  goal: string;
  target: string;
  /** The target's, on the forge. */
  tip: string;
  work: ReviewedBranch;
  delivery: Delivery;
}

/** Anyone's pull request, as work for the gate. Approving it gives its head a status, and merges nothing. */
export async function pullToReview(
  { config, forges }: App,
  project: Project,
  clone: Clone,
  link: string,
  asked: { yes?: boolean; target?: string; land?: string; message?: string },
): Promise<PullToReview> {
  const option = (["yes", "target", "land", "message"] as const).find((name) => asked[name]);
  if (option)
    throw new UserFacingError(
      "usage",
      `A pull request is reviewed as it is, and only a person can vouch for it: leave out --${option}.`,
    );
  const place = await locateForge(config, clone, project.target, project.settings.pullRequests);
  const { repository } = place;
  const number = numberIn(link, repository, "pull");
  if (!number)
    throw new UserFacingError(
      "usage",
      `That is no pull request of ${repository.url}/${repository.path}: give the address of its page.`,
    );
  const { state, head, target, title, url } = await (await forges.open(repository)).pull(number);
  if (state !== "open") refuse(`Pull request #${number} is ${state} already, so there is nothing to review.`);
  const remote = await Remote.of(clone, place.upstream, "fetch");
  const tip = await remote.fetchTip(target);
  await remote.fetch(head);
  const [first, ...later] = await commitsAhead(clone, head, tip);
  if (!first) refuse(`Pull request #${number} has no commits that ${target} lacks.`);
  const pull = { ...place, isDraft: false, existing: { number, url, isReviewed: true } };
  return {
    // A question about this run gives its goal to a model, and the title is a stranger's.
    goal: `Review pull request #${number}, ${JSON.stringify(firstLine(title, 150))}`,
    target,
    tip,
    work: { branch: `pull request #${number}`, commit: head, ...squash([first, ...later]) },
    delivery: { extend: false, remote: null, pull },
  };
}
