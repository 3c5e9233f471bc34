import { z } from "zod";
import { Effort, Route } from "./conversation";
import { EvidencePolicy } from "./evidence";

const MAX_TEXT = 50_000;

export function requiredText(whenEmpty: string): z.ZodString {
  return z
    .string(whenEmpty)
    .trim()
    .min(1, whenEmpty)
    .max(MAX_TEXT, `Keep the text under ${MAX_TEXT.toLocaleString("en-US")} characters.`);
}

/** What counts as done. */
export const Done = z.discriminatedUnion(
  "kind",
  [
    z.object({ kind: z.literal("accept"), command: requiredText("Give the command that must exit 0.") }),
    z.object({ kind: z.literal("expect"), text: requiredText("Describe the behaviour that a new test must prove.") }),
    z.object({ kind: z.literal("refactor") }),
  ],
  "Say what counts as done: a command to pass, a behaviour to prove, or a refactor.",
);
export type Done = z.infer<typeof Done>;

/** In words for a person. */
export function describeDone(done: Done): string {
  switch (done.kind) {
    case "accept":
      return `This command exits with 0: ${done.command}`;
    case "expect":
      return `A new test proves this: ${done.text}`;
    case "refactor":
      return "The existing checks stay as green as they were.";
  }
}

const wholeLimit = (name: string): z.ZodNumber =>
  z.int(`The limit on ${name} must be a whole number.`).positive(`The limit on ${name} must be above 0.`);
const realLimit = (name: string): z.ZodNumber =>
  z.number(`The limit on ${name} must be a number.`).positive(`The limit on ${name} must be above 0.`);

/** Totals for a whole run. Null means no cap. */
export const Limits = z.object({
  maxSteps: wholeLimit("steps"),
  maxAttempts: wholeLimit("attempts"),
  maxTokens: wholeLimit("tokens").nullable(),
  maxCost: realLimit("cost").nullable(),
  maxMinutes: realLimit("minutes").nullable(),
});
export type Limits = z.infer<typeof Limits>;

/** Some of the limits. One that is left out, or undefined, stays as it is. */
export const LimitsChange = Limits.partial().transform((change): Partial<Limits> =>
  Object.fromEntries(Object.entries(change).filter(([, value]) => value !== undefined)),
);

export const DEFAULT_LIMITS: Limits = {
  maxSteps: 100,
  maxAttempts: 5,
  maxTokens: null,
  maxCost: null,
  maxMinutes: null,
};

export const NO_GOAL = "The goal is empty: say what the agent should do.";

export const Task = z.object({
  goal: requiredText(NO_GOAL),
  done: Done,
  /** Set while no person has said what counts as done. `done` is then the agent's proposal, or `refactor` until it has one. */
  doneBy: z.literal("agent").optional(),
  target: z.string(),
  protect: z.array(z.string().trim().min(1)),
  priority: z.int("The priority must be a whole number.").min(-1_000_000).max(1_000_000),
  limits: Limits,
  /** Null leaves the choice to the environment or Settings, each time the model is asked. */
  model: z.string().nullable(),
  /** Models for single routes, which win over `model`. */
  routes: z.partialRecord(Route, z.string()),
  /** Left out, Settings or the model's own default decides. */
  effort: Effort.optional(),
  /** An outside agent's name. Left out for the built-in one. */
  agent: z.string().optional(),
  reviewPlan: z.boolean(),
  /** Ask about unusual commands even inside a sandbox. */
  reviewCommands: z.boolean().optional(),
  /** From the project's policy. */
  evidence: EvidencePolicy.optional(),
  /** Merge a small green change without asking, and run unknown commands in the sandbox without asking. */
  yes: z.boolean(),
  /** Consent to run without a sandbox, should this machine have none. */
  noSandbox: z.boolean(),
});
export type Task = z.infer<typeof Task>;
