import type { z } from "zod";
import type { NewReview } from "../commands/review";
import { UserFacingError } from "../core/base/errors";
import { isRemoteUrl } from "../core/base/location";
import type { RunView } from "../core/views/view";
import { findBranch } from "../repository/repository";
import type { Connection } from "./connection";
import { projectOf } from "./project-of";

export type ReviewRequest = Omit<z.input<typeof NewReview>, "projectId"> & { commandKey: string };

/** Sends a branch of the repository at `location`, or else its working tree, for review. */
export async function sendReview(connection: Connection, location: string, request: ReviewRequest): Promise<RunView> {
  const project = await projectOf(connection, location, { forReview: true });
  const { branch } = request;
  const isElsewhere = project.location !== location && !isRemoteUrl(location);
  if (isElsewhere && branch === undefined) {
    throw new UserFacingError(
      "usage",
      `${connection.remote} works from ${project.location}, and can't see your working tree: commit the work on a branch, push that, and name the branch.`,
    );
  }
  const view = await connection.request((api) => api.runs.review.mutate({ ...request, projectId: project.id }));
  const local = isElsewhere && branch && (await findBranch(location, branch));
  if (local && local !== view.review?.commit)
    console.error(`Your ${branch} differs from the server's. What is reviewed is what has been pushed.`);
  return view;
}
