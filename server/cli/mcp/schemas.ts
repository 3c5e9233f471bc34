import { z } from "zod";
import { Feedback } from "../../core/model/checkpoint";
import { PullStatus } from "../../core/model/forge";
import { ShownVerdict } from "../../core/model/evidence";
import { Task } from "../../core/model/task";
import { Phase, Status } from "../../core/run/events";
import type { Summary } from "../../core/views/view";

export const CheckInput = z.strictObject({
  base: z.string().describe("A branch, tag or commit. The change is all that was done since it and HEAD parted."),
  head: z.string().optional().describe("What to check. By default the working tree, untracked files included."),
  evidence: z
    .boolean()
    .optional()
    .describe(
      "If the change passes, also find the changed lines that no test runs, and the small faults on the others that no test notices. It can take minutes.",
    ),
});

export const CheckOutput = ShownVerdict.extend({
  evidenceNote: z.string().optional().describe("The evidence in words, with why any of it is missing."),
}).strict();

/** There is no field for `yes` or for doing without a sandbox: those are a person's to give. */
export const TaskInput = z.strictObject({
  goal: Task.shape.goal,
  issue: z.string().optional().describe("The URL or number of an issue of this repository, for the agent to read."),
  accept: z.string().optional().describe("Done when this command exits with 0."),
  expect: z.string().optional().describe("Done when a new test proves this behaviour."),
  refactor: z.boolean().optional().describe("Done when the existing checks are as green as before."),
  target: z.string().optional().describe("The branch to start from and merge into. By default the current one."),
  protect: z.array(z.string()).optional().describe("Globs of paths that must not change."),
});

/** Nor is there one here for `yes`, for doing without a sandbox, or for the way to land. */
export const ReviewInput = z.strictObject({
  message: z.string().optional().describe("The commit message: a subject line, then why. Give it the first time."),
  branch: z
    .string()
    .optional()
    .describe("A branch, or a pull request's URL. By default the working tree, committed or not."),
  target: z.string().optional().describe("The branch to merge into. By default the project's."),
});

export const LookupInput = z.strictObject({
  id: z.string().optional().describe("The review's run. By default the latest review of the current branch."),
});

export const RunInput = z.strictObject({ id: z.string() });

export const RunOutput = z.strictObject({
  id: z.string(),
  kind: z.enum(["task", "question", "review", "undo"]),
  goal: z.string(),
  scripted: z.boolean(),
  answer: z.string().nullable(),
  agent: z.string().nullable(),
  pullRequest: z.object({ url: z.string(), state: PullStatus, mergeCommit: z.string().nullable() }).nullable(),
  status: Status,
  phase: Phase,
  steps: z.number(),
  attempts: z.number(),
  stop: z.object({ reason: z.string(), message: z.string() }).nullable(),
  checkpoint: z
    .object({ id: z.string(), kind: z.enum(["sandbox", "plan", "command", "dependency", "merge"]) })
    .nullable(),
  usage: z.object({
    inputTokens: z.number(),
    cachedInputTokens: z.number(),
    outputTokens: z.number(),
    costUsd: z.number().nullable(),
    complete: z.boolean(),
  }),
  verdict: ShownVerdict.nullable(),
  merged: z.object({ commit: z.string(), branch: z.string() }).nullable(),
  delivered: z.object({ remote: z.string().nullable(), url: z.string().nullable() }).nullable(),
  undone: z.object({ runId: z.string(), commit: z.string() }).nullable(),
  damage: z.object({ message: z.string(), blob: z.string().nullable() }).optional(),
  feedback: Feedback.optional(),
  replacedBy: z.string().optional(),
  checkout: z.string().optional(),
}) satisfies z.ZodType<Summary>;
