import { z } from "zod";
import { Sha } from "../../../core/model/verdict";
import { GHOST, Link, Text, Time } from "../answers";

// The parts of GitHub's answers that Holdpoint reads.

export const User = z.object({ login: z.string(), type: z.string() });
export type User = z.infer<typeof User>;

const Written = z.object({
  user: User.nullish().transform((user) => user ?? { login: GHOST, type: "Deleted" }),
  body: Text,
  html_url: Link,
});

export const Repository = z.object({
  private: z.boolean(),
  default_branch: z.string(),
  permissions: z.object({ push: z.boolean() }).optional(),
});

export const Issue = Written.extend({
  number: z.int(),
  title: z.string(),
  state: z.string(),
  comments: z.number(),
  updated_at: z.string(),
  labels: z.array(z.union([z.string(), z.object({ name: Text }).transform(({ name }) => name)])),
  pull_request: z.object({}).nullish(),
});
export type Issue = z.infer<typeof Issue>;

export const Rendered = z.object({ id: z.number(), body_html: Text });

export const Comment = Written.extend({ id: z.number(), created_at: Time });
export type Comment = z.infer<typeof Comment>;

const Branch = z.object({
  ref: z.string(),
  sha: Sha,
  repo: z.object({ id: z.number(), full_name: z.string() }).nullish(),
});

export const ListedPull = z.object({ number: z.int(), head: Branch, base: Branch });
export type ListedPull = z.infer<typeof ListedPull>;

export const Pull = Written.extend({
  ...ListedPull.shape,
  title: z.string(),
  state: z.string(),
  draft: z.boolean().default(false),
  comments: z.number(),
  merged: z.boolean(),
  mergeable: z.boolean().nullable(),
  merge_commit_sha: Sha.nullable().catch(null),
  merged_at: Time,
  closed_at: Time,
  updated_at: z.string(),
});
export type Pull = z.infer<typeof Pull>;

export const Review = Written.extend({ id: z.number(), state: z.string(), submitted_at: Time });

/** `line` is null once the line has changed. */
export const LineComment = Comment.extend({
  pull_request_review_id: z.number().nullable(),
  in_reply_to_id: z.number().nullish(),
  path: z.string(),
  diff_hunk: Text,
  side: z.string().nullish(),
  line: z.int().nullish(),
  original_line: z.int().nullish(),
  subject_type: z.string().nullish(),
});
export type LineComment = z.infer<typeof LineComment>;

export const Status = z.object({
  id: z.number(),
  context: z.string(),
  state: z.string(),
  description: Text,
  target_url: Link,
});

/** A job of Actions is a check run too, with the same id. */
export const Job = z.object({ id: z.number(), name: z.string(), conclusion: z.string().nullable(), html_url: Link });
export type Job = z.infer<typeof Job>;

export const CheckRun = Job.extend({
  output: z.object({ title: Text, summary: Text, text: Text }),
  app: z.object({ slug: z.string().optional() }).nullable(),
  check_suite: z.object({ id: z.number() }).nullable(),
});
export type CheckRun = z.infer<typeof CheckRun>;

export const WorkflowRun = z.object({
  id: z.number(),
  workflow_id: z.number(),
  event: z.string(),
  check_suite_id: z.number().optional(),
});
export type WorkflowRun = z.infer<typeof WorkflowRun>;

export const Annotation = z.object({ path: z.string(), start_line: z.number(), annotation_level: Text, message: Text });
