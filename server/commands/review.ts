import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { UserFacingError } from "../core/base/errors";
import { isRemoteUrl } from "../core/base/location";
import { firstLine } from "../core/base/text";
import { Answer } from "../core/model/checkpoint";
import type { ReviewedBranch } from "../core/model/commit";
import { isDeliveryBranch } from "../core/model/landing-branch";
import { withMessage } from "../core/model/squash";
import { replaceReview } from "../core/run/resubmitting";
import { hasEnded, type RunState } from "../core/run/state";
import type { RunView } from "../core/views/view";
import { readConvention } from "../landing/user-commit";
import type { Clone } from "../repository/clone";
import { mainBranch } from "../repository/origin";
import { describeBranch } from "../repository/reviewed-branch";
import { describeCheckout, DETACHED } from "../repository/reviewed-checkout";
import { isPostgres } from "../store/dialect";
import { getProject, type Project } from "../store/projects";
import { recentReviews } from "../store/run-queries";
import type { CommandContext } from "./context";
import { deliveryOf } from "./delivery";
import { pullToReview } from "./review-pull";
import { createRun, NewTask } from "./start";

const REVIEWS_READ = 50;

export const NewReview = NewTask.pick({
  projectId: true,
  target: true,
  land: true,
  draft: true,
  protect: true,
  priority: true,
  yes: true,
  noSandbox: true,
}).extend({
  /** Or the URL of a pull request. Left out, the working tree of the project's folder is reviewed. */
  branch: z.string().min(1, "Choose the branch to review.").optional(),
  message: Answer.shape.message,
});
export type NewReview = z.infer<typeof NewReview>;

/**
 * Takes a branch or a working tree, whoever wrote it, through the same gate and merge checkpoint. Work that is under
 * review as it stands gets no second run, and newer work takes the place of the old.
 */
export async function startReview(app: CommandContext, asked: NewReview, commandKey?: string): Promise<RunState> {
  const { database, log } = app.store;
  const project = await getProject(database, asked.projectId);
  const clone = await app.clones.open(project.location);
  // No branch's name has a colon.
  const pull = asked.branch?.includes("://") ? await pullToReview(app, project, clone, asked.branch, asked) : null;
  const target = pull?.target ?? asked.target ?? (await targetFor(clone, project, asked.branch));
  const found = pull?.work ?? (await describe(app, clone, asked.branch, target));
  const sameWork = async (): Promise<RunView[]> =>
    (await recentReviews(database, project.id, REVIEWS_READ)).filter(
      ({ review }) => review?.branch === found.branch && !review.checkout === !found.checkout,
    );

  const earlier = await sameWork();
  const paths = await clone.differing(pull?.tip ?? (await clone.fetchTip(target)), found.commit);
  const last = earlier[0] && goesOn(earlier[0], paths) ? earlier[0] : undefined;
  const review = { ...found, ...goingOnFrom(last, found, asked.message) };
  const delivery = pull?.delivery ?? (await deliveryOf(app, project, clone, { ...asked, target })) ?? null;
  const same = earlier.find((run) => isAsAsked(run, review, { ...asked, target }, delivery));
  if (same) return log.state(same.id);

  const goal = review.checkout || review.hasOwnMessage ? firstLine(review.message, 200) : `Review ${review.branch}`;
  const task = NewTask.parse({ ...asked, target, goal: pull?.goal ?? goal, done: { kind: "refactor" } });
  const run = await createRun(app, task, { review, delivery: pull?.delivery }, commandKey);
  // The list is read again, so that of two that were sent at the same moment only the later stays.
  const all = await sameWork();
  for (const old of all.slice(all.findIndex(({ id }) => id === run.id) + 1)) {
    if (hasEnded(old.status) || (!review.checkout && old.task.target !== target)) continue;
    await log.append(old.id, (latest) => replaceReview(latest, run.id), { actor: "person", person: app.person });
  }
  return run;
}

/** Of a branch, or of a working tree that was on it. No branch stands for a checkout that was on none. */
export async function latestReview(
  { store: { database } }: CommandContext,
  { projectId, branch }: Pick<NewReview, "projectId" | "branch">,
): Promise<RunView> {
  const name = branch ?? DETACHED;
  const reviews = await recentReviews(database, projectId, REVIEWS_READ);
  const latest = reviews.find(({ review }) => review?.branch === name);
  if (latest) return latest;
  throw new UserFacingError("not_found", `No work on ${name} has been sent for review lately.`);
}

/** The project's target. A branch is not merged into itself, and a working tree on a delivered branch adds to that. */
async function targetFor({ origin }: Clone, { target }: Project, branch: string | undefined): Promise<string> {
  if (branch) return branch === target ? ((await mainBranch(origin)) ?? target) : target;
  const current = await origin.headBranch();
  if (current && isDeliveryBranch(current)) return current;
  return (await origin.findBranch(target)) ? target : ((await mainBranch(origin)) ?? target);
}

async function describe(
  { store }: CommandContext,
  clone: Clone,
  branch: string | undefined,
  target: string,
): Promise<ReviewedBranch> {
  if (branch) return describeBranch(clone, branch, target);
  if (isPostgres(store.database) || isRemoteUrl(clone.repository)) {
    const who = isPostgres(store.database) ? "A team's workers" : "A project that is a URL";
    throw new UserFacingError(
      "usage",
      `${who} can't see your working tree: commit the work on a branch, push that, and name the branch.`,
    );
  }
  const convention = await readConvention(clone, await clone.fetchTip(target));
  return describeCheckout(clone, target, convention);
}

/** Whether work on these files is the same that this review has sent back, or still has before it. */
function goesOn({ merged, status, stop, files }: RunView, paths: readonly string[]): boolean {
  if (merged || status === "cancelled" || stop?.reason === "rejected") return false;
  return files.length === 0 || files.some(({ path }) => paths.includes(path));
}

/** Such work keeps its message, and is linked to its earlier reviews. */
function goingOnFrom(last: RunView | undefined, found: ReviewedBranch, given?: string): Partial<ReviewedBranch> {
  const before = last?.review;
  const message = given ?? (before?.hasOwnMessage ? before.message : undefined);
  return {
    ...(message && { message: withMessage(found, message), hasOwnMessage: true }),
    ...(last && before && { earlier: { first: before.earlier?.first ?? last.id, latest: last.id } }),
  };
}

function isAsAsked(run: RunView, review: ReviewedBranch, asked: NewReview, delivery: RunView["delivery"]): boolean {
  const { task } = run;
  return (
    !hasEnded(run.status) &&
    run.review?.commit === review.commit &&
    run.review.message === review.message &&
    task.target === asked.target &&
    isDeepStrictEqual(run.delivery, delivery) &&
    asked.protect.every((glob) => task.protect.includes(glob)) &&
    (task.yes || !asked.yes) &&
    (task.noSandbox || !asked.noSandbox)
  );
}
