import { z } from "zod";
import { Plan } from "../../model/checkpoint";
import { Cost, ReplyPart, Route, TokenUsage } from "../../model/conversation";
import { McpTool } from "../../model/mcp";
import { Diagnostic, TestFailure } from "../../model/verdict";
import { event } from "../define-event";

const opening = {
  system: z.string(),
  prompt: z.string(),
  /** The size of context that the prompt was fitted to, and how much of it the tools' definitions take. */
  contextTokens: z.number().optional(),
  toolTokens: z.number().optional(),
};

/** With `part`, the text is only some of the file's declarations. */
const ShownFile = z.object({ path: z.string(), text: z.string(), part: z.boolean().optional() });
export type ShownFile = z.infer<typeof ShownFile>;

/** What the agent is shown and does. Like all events, these may gain optional fields and never change otherwise. */
export const AGENT_EVENTS = [
  event("context.retrieved", { files: z.array(ShownFile) }),

  /** What the project's MCP servers offer from here on, and why any of it is missing. */
  event("mcp.listed", { tools: z.array(McpTool), problems: z.array(z.string()) }),

  /** With `summarize`, a model of its own is to write the summary once the change is green. */
  event("conversation.opened", { route: Route, ...opening, summarize: z.boolean().optional() }),
  /** A new conversation within the same attempt. Its prompt holds the last `kept` results whole. */
  event("conversation.compacted", { ...opening, kept: z.number() }),
  event("model.requested", {
    model: z.string(),
    contextTokens: z.number().optional(),
    /** The tools were described in the prompt's text. */
    textTools: z.boolean().optional(),
  }),
  event("model.replied", {
    parts: z.array(ReplyPart),
    /** The output limit cut it short, so none of its calls may run. */
    truncated: z.boolean(),
    usage: TokenUsage.nullable(),
    cost: Cost.nullable(),
  }),
  event("model.failed", {
    cause: z.enum(["rate_limit", "transient", "overflow", "fatal"]),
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
    /** A read whose text the conversation held already, so that the output only points to it. */
    inView: z.boolean().optional(),
  }),
  event("loop.noticed", { hint: z.string() }),
  event("plan.submitted", { plan: Plan }),
  event("edit.finished", { summary: z.string() }),

  event("summary.written", {
    model: z.string(),
    summary: z.string(),
    usage: TokenUsage.nullable(),
    cost: Cost.nullable(),
  }),
  event("summary.failed", { message: z.string(), partial: z.boolean() }),
] as const;
