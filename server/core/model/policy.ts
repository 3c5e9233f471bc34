import { z } from "zod";
import { EvidencePolicy } from "./evidence";
import type { Task } from "./task";

/** Rules for every task of a project, whichever door it comes through. Each can only ask more of people. */
export const Policy = z
  .strictObject({
    /** False makes a task's `yes` count for nothing. */
    allowYes: z.boolean(),
    /** True stops every task for a review of its plan. */
    reviewPlan: z.boolean(),
    /** True asks about unusual commands even inside a sandbox. */
    reviewCommands: z.boolean(),
    evidence: EvidencePolicy,
  })
  .partial();
export type Policy = z.infer<typeof Policy>;

export function strictest(...policies: (Policy | undefined)[]): Required<Policy> {
  return {
    allowYes: policies.every((policy) => policy?.allowYes !== false),
    reviewPlan: policies.some((policy) => policy?.reviewPlan === true),
    reviewCommands: policies.some((policy) => policy?.reviewCommands === true),
    evidence: {
      toAgent: policies.some((policy) => policy?.evidence?.toAgent === true),
      required: policies.some((policy) => policy?.evidence?.required === true),
    },
  };
}

export function underPolicy(task: Task, policy: Required<Policy>): Task {
  const { allowYes, reviewPlan, reviewCommands, evidence } = policy;
  return {
    ...task,
    yes: task.yes && allowYes,
    reviewPlan: task.reviewPlan || reviewPlan,
    ...(reviewCommands && { reviewCommands }),
    ...((evidence.toAgent || evidence.required) && { evidence }),
  };
}
