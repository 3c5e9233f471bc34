import { z } from "zod";
import { Sha } from "../../../core/model/verdict";
import { GHOST, Link, Text, Time } from "../answers";

// The parts of GitLab's answers that Holdpoint reads.

export const User = z.object({ id: z.number(), username: z.string(), bot: z.boolean().optional() });
export type User = z.infer<typeof User>;

const Author = User.nullish().transform((user) => user ?? { id: 0, username: GHOST });

export const Member = z.object({ access_level: z.number(), state: z.string() });

export const Token = z.object({ scopes: z.array(z.string()) });

export const Project = z.object({ id: z.number(), path_with_namespace: z.string() });
export type Project = z.infer<typeof Project>;

export const Issue = z.object({
  iid: z.int(),
  title: z.string(),
  description: Text,
  state: z.string(),
  author: Author,
  labels: z.array(z.string()),
  web_url: Link,
});
export type Issue = z.infer<typeof Issue>;

export const Note = z.object({
  id: z.number(),
  body: Text,
  author: Author,
  created_at: Time,
  system: z.boolean(),
  internal: z.boolean().nullish(),
  imported: z.boolean().nullish(),
  resolved: z.boolean().nullish(),
  position: z
    .object({ old_path: Text, new_path: Text, old_line: z.int().nullish(), new_line: z.int().nullish() })
    .nullish(),
});
export type Note = z.infer<typeof Note>;

export const Discussion = z.object({ id: z.string(), notes: z.array(Note) });

export const Approvals = z.object({ approved_by: z.array(z.object({ user: Author })).default([]) });

export const Reviewer = z.object({ user: Author, state: z.string() });

export const Pipeline = z.object({
  id: z.number(),
  project_id: z.number(),
  sha: Sha,
  ref: Text,
  status: z.string(),
  yaml_errors: Text,
  web_url: Link,
});
export type Pipeline = z.infer<typeof Pipeline>;

/** `source_project_id` is null once a fork is deleted, and `sha` until GitLab has prepared the first diff. */
export const MergeRequest = Issue.extend({
  draft: z.boolean(),
  source_branch: z.string(),
  target_branch: z.string(),
  source_project_id: z.number().nullable(),
  target_project_id: z.number(),
  sha: Sha.nullable(),
  merge_commit_sha: Sha.nullable().catch(null),
  squash_commit_sha: Sha.nullable().catch(null),
  merged_at: Time,
  closed_at: Time,
  updated_at: z.string(),
  user_notes_count: z.number(),
  has_conflicts: z.boolean(),
  detailed_merge_status: Text,
  head_pipeline: Pipeline.nullish(),
});
export type MergeRequest = z.infer<typeof MergeRequest>;

export const Commit = z.object({ id: Sha, parent_ids: z.array(z.string()) });

export const Status = z.object({
  id: z.number(),
  name: z.string(),
  status: z.string(),
  allow_failure: z.boolean().nullish(),
  description: Text,
  target_url: Link,
});
export type Status = z.infer<typeof Status>;

export const Job = z.object({ id: z.number(), failure_reason: Text, web_url: Link });
export type Job = z.infer<typeof Job>;
