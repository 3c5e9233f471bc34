import { z } from "zod";
import { Plan } from "./checkpoint";
import { Cost, ReplyPart, Route, TokenUsage } from "./conversation";
import { event } from "./define-event";
import { Diagnostic, TestFailure } from "./verdict";

/** What the agent is shown and does. Like all events, these may gain optional fields and never change otherwise. */
export const AGENT_EVENTS = [
  event("context.retrieved", { files: z.array(z.object({ path: z.string(), text: z.string() })) }),

  event("conversation.opened", { route: Route, system: z.string(), prompt: z.string() }),
  event("model.requested", { model: z.string() }),
  event("model.replied", {
    parts: z.array(ReplyPart),
    /** The output limit cut it short, so none of its calls may run. */
    truncated: z.boolean(),
    usage: TokenUsage.nullable(),
    cost: Cost.nullable(),
  }),
  event("model.failed", {
    cause: z.enum(["rate_limit", "transient", "fatal"]),
    message: z.string(),
    retryAfterMs: z.number().nullable(),
    /** The reply had begun, so the provider may have charged for it. */
    partial: z.boolean(),
  }),

  event("tool.started", { callId: z.string() }),
  event("tool.finished", {
    callId: z.string(),
    name: z.string(),
    target: z.string(),
    /** A code that the tool declares, or null if it worked. */
    error: z.string().nullable(),
    /** What the model is told. */
    output: z.string(),
    typeErrors: z.array(Diagnostic).optional(),
    failedTests: z.array(TestFailure).optional(),
  }),
  event("plan.submitted", { plan: Plan }),
  event("edit.finished", { summary: z.string() }),
] as const;
export type AgentEvent = z.infer<(typeof AGENT_EVENTS)[number]>;
