import { UserFacingError } from "../core/base/errors";
import type { ReviewedBranch } from "../core/model/commit";
import type { Clone } from "./clone";
import { git, splitNul } from "./git";

/** A branch's commits as the one commit that would be merged, under its author's name. */
export async function describeBranch(clone: Clone, branch: string, target: string): Promise<ReviewedBranch> {
  const commit = await clone.fetchTip(branch);
  const tip = await clone.fetchTip(target);
  const log = await git(clone.gitDir, [
    "log",
    "-z",
    "--reverse",
    "--no-merges",
    "--no-show-signature",
    "--format=%an%n%ae%n%B",
    `${tip}..${commit}`,
  ]);
  const commits = splitNul(log).map((record) => {
    const [name = "", email = "", ...message] = record.trimEnd().split("\n");
    return { author: { name, email }, message };
  });
  const [first, ...later] = commits;
  if (!first)
    throw new UserFacingError("conflict", `${branch} has no commits that ${target} lacks: choose another branch.`);
  const laterSubjects = later.map(({ message }) => `- ${message[0]}`).join("\n");
  return {
    branch,
    commit,
    author: first.author,
    message: [first.message.join("\n"), laterSubjects].filter(Boolean).join("\n\n"),
  };
}
