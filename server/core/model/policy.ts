import { z } from "zod";
import type { Task } from "./task";

/** Rules for every task of a project, whichever door it comes through. Each can only ask more of people. */
export const Policy = z
  .strictObject({
    /** False makes a task's `yes` count for nothing. */
    allowYes: z.boolean(),
    /** True stops every task for a review of its plan. */
    reviewPlan: z.boolean(),
  })
  .partial();
export type Policy = z.infer<typeof Policy>;

export function strictest(...policies: (Policy | undefined)[]): Required<Policy> {
  return {
    allowYes: policies.every((policy) => policy?.allowYes !== false),
    reviewPlan: policies.some((policy) => policy?.reviewPlan === true),
  };
}

export function underPolicy(task: Task, { allowYes, reviewPlan }: Required<Policy>): Task {
  return { ...task, yes: task.yes && allowYes, reviewPlan: task.reviewPlan || reviewPlan };
}
