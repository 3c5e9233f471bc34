import { z } from "zod";
import { Sha } from "./verdict";

// What Holdpoint knows of GitHub, GitLab and Gitea, in words that fit all three. Every text in here is a stranger's.

/** Forgejo counts as Gitea. */
export const ForgeKind = z.enum(["github", "gitlab", "gitea"]);
export type ForgeKind = z.infer<typeof ForgeKind>;

export const FORGE_NAMES: Record<ForgeKind, string> = { github: "GitHub", gitlab: "GitLab", gitea: "Gitea" };

/** Pages make links of these, so no other scheme gets in. */
export const WebUrl = z.url({ protocol: /^https?$/ });

/** `url` is the forge's front page, with no slash at its end. It may have a path. */
export const ForgeSite = z.object({ kind: ForgeKind, url: WebUrl });
export type ForgeSite = z.infer<typeof ForgeSite>;

/** `path` is "owner/name". On GitLab, the owner may be several groups deep. */
export const ForgeRepository = ForgeSite.extend({ path: z.string() });
export type ForgeRepository = z.infer<typeof ForgeRepository>;

/** The issue that a task was made from, in its project's repository. */
export const IssueLink = z.object({
  number: z.int(),
  url: WebUrl,
  /** How many of the task's attachments, counted from the last, came from it. */
  files: z.int().optional(),
  /** The comments by people without write access that a person passed on. */
  chosen: z.array(z.string()).optional(),
  /** What a person should know of how it was read, such as what was left out. */
  notes: z.array(z.string()).optional(),
});
export type IssueLink = z.infer<typeof IssueLink>;

/** The name of Holdpoint's commit status, which branch protection can require. */
export const STATUS_NAME = "holdpoint";

/** A check run, a job or a commit status. */
export const PullCheck = z.object({
  /** Another one for each time that it is run. */
  id: z.string(),
  name: z.string(),
  /** `skipped` also stands for one that was cancelled, is neutral, or is allowed to fail. */
  outcome: z.enum(["pending", "passed", "failed", "skipped"]),
  summary: z.string(),
  url: WebUrl.nullable(),
});
export type PullCheck = z.infer<typeof PullCheck>;

/** A comment on a pull request or on one of its lines, or a review. */
export const Remark = z.object({
  /** Unique within the pull request, across the kinds. */
  id: z.string(),
  kind: z.enum(["comment", "line", "review"]),
  author: z.string(),
  /** Its author is a person who may push to the repository. */
  mayWrite: z.boolean(),
  text: z.string(),
  url: WebUrl.nullable(),
  /** Of a review that has one, and has not been dismissed. */
  verdict: z.enum(["approved", "changes_requested"]).optional(),
  /** `line` is null for a whole file. `quote` is that line's text, if the forge gives it. */
  place: z
    .object({ path: z.string(), side: z.enum(["old", "new"]), line: z.int().nullable(), quote: z.string() })
    .optional(),
  /** What the forge needs to put a reply in the same thread. */
  thread: z.string().optional(),
  isResolved: z.boolean().optional(),
});
export type Remark = z.infer<typeof Remark>;

/** What is to be said in answer to a remark. */
export const Reply = z.object({ to: z.string(), text: z.string().trim().max(20_000) });
export type Reply = z.infer<typeof Reply>;

export const PullStatus = z.enum(["open", "merged", "closed"]);
export type PullStatus = z.infer<typeof PullStatus>;

/** How a pull request stands. */
export const PullStanding = z.object({
  state: PullStatus,
  isDraft: z.boolean(),
  head: Sha,
  /** When it was merged or closed, in milliseconds since 1970. */
  endedAt: z.number().nullable(),
  /** What its target got, by a merge, a squash or a rebase. */
  mergeCommit: Sha.nullable(),
});
export type PullStanding = z.infer<typeof PullStanding>;
