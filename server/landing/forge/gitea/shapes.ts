import { z } from "zod";
import { Sha } from "../../../core/model/verdict";
import { GHOST, Link, Text, Time } from "../answers";

// The parts of Gitea's answers that Holdpoint reads. Forgejo's are the same, but it has fewer of the optional ones.

/** Go writes an empty list as null. */
export function listOf<T>(entry: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .array(entry)
    .nullish()
    .transform((entries) => entries ?? []);
}

/** Deleted accounts and the one that runs Actions have ids below zero. */
export const User = z.object({ id: z.number(), login: z.string() });
export type User = z.infer<typeof User>;

const Author = User.nullish().transform((user) => user ?? { id: -1, login: GHOST });

/** What was brought over from another forge names its first author here, whoever `user` is. */
const Written = z.object({ user: Author, original_author: Text, body: Text, html_url: Link });
export type Written = z.infer<typeof Written>;

const assets = listOf(z.object({ name: z.string(), uuid: z.guid() }));

export const Repository = z.object({
  id: z.number(),
  owner: User,
  permissions: z.object({ push: z.boolean() }).nullish(),
});

export const Issue = Written.extend({
  number: z.int(),
  title: z.string(),
  state: z.string(),
  labels: listOf(z.object({ name: z.string() })),
  pull_request: z.object({}).nullish(),
  assets,
});
export type Issue = z.infer<typeof Issue>;

export const Comment = Written.extend({ id: z.number(), created_at: Time, assets });
export type Comment = z.infer<typeof Comment>;

/** `label` is the branch's name even once the branch is deleted, which `ref` is not. */
const Branch = z.object({
  label: z.string(),
  sha: z.string(),
  repo_id: z.number(),
  repo: z.object({ full_name: z.string() }).nullish(),
});

export const Pull = Written.extend({
  number: z.int(),
  title: z.string(),
  state: z.string(),
  draft: z.boolean().optional(),
  merged: z.boolean(),
  mergeable: z.boolean(),
  merge_commit_sha: Sha.nullable().catch(null),
  merged_at: Time,
  closed_at: Time,
  updated_at: Text,
  comments: z.number(),
  review_comments: z.number().default(0),
  head: Branch,
  base: Branch,
});
export type Pull = z.infer<typeof Pull>;

export const Review = Written.extend({
  id: z.number(),
  state: z.string(),
  dismissed: z.boolean().default(false),
  comments_count: z.number(),
  submitted_at: Time,
});
export type Review = z.infer<typeof Review>;

/** `position` is a line of the new side and `original_position` one of the old. The other is 0. */
export const LineComment = Written.extend({
  id: z.number(),
  created_at: Time,
  path: z.string(),
  pull_request_review_id: z.number(),
  position: z.int(),
  original_position: z.int(),
  diff_hunk: Text,
  resolver: User.nullish(),
});
export type LineComment = z.infer<typeof LineComment>;

export const Status = z.object({
  id: z.number(),
  context: Text,
  status: z.string(),
  description: Text,
  target_url: Text,
});
export type Status = z.infer<typeof Status>;

export const Team = z.object({
  id: z.number(),
  permission: z.string(),
  units_map: z.record(z.string(), z.string()).nullish(),
});
export type Team = z.infer<typeof Team>;
