import { z } from "zod";
import { Image } from "../../model/attachment";
import { Plan } from "../../model/checkpoint";
import { Cost, Message, ReplyPart, RequestFailure, Route, TokenUsage, Turn } from "../../model/conversation";
import { McpTool } from "../../model/mcp";
import { Done } from "../../model/task";
import { Diagnostic, TestFailure } from "../../model/verdict";
import { event } from "../define-event";

const opening = {
  system: z.string(),
  prompt: z.string(),
  /** The size of context that the prompt was fitted to, and how much of it the tools' definitions take. */
  contextTokens: z.number().optional(),
  toolTokens: z.number().optional(),
  images: z.array(Image).optional(),
  turn: Turn.optional(),
};

/** With `summarize`, a model of its own is to write the commit message once the change is green. */
const routing = { route: Route, summarize: z.boolean().optional() };

const Paid = z.object({ model: z.string(), usage: TokenUsage.nullable(), cost: Cost.nullable() });

/** With `part`, the text is only some of the file's declarations. */
const ShownFile = z.object({ path: z.string(), text: z.string(), part: z.boolean().optional() });
export type ShownFile = z.infer<typeof ShownFile>;

/** What the agent is shown and does. Like all events, these may gain optional fields and never change otherwise. */
export const AGENT_EVENTS = [
  event("context.retrieved", { files: z.array(ShownFile), leftOut: z.array(z.string()).optional() }),
  /** The rules of folders that the agent has come to work in. */
  event("rules.shown", { folders: z.array(z.string()), text: z.string() }),

  /** What the project's MCP servers offer from here on, and why any of it is missing. */
  event("mcp.listed", { tools: z.array(McpTool), problems: z.array(z.string()) }),

  event("conversation.opened", {
    ...routing,
    ...opening,
    /** From the run that this one follows: its messages, what they were signed for, and what outlasts a compaction. */
    earlier: z
      .object({ messages: z.array(Message), binding: z.string().nullable(), background: z.string() })
      .optional(),
  }),
  /** The agent is told what to do next. `system` is set where an upgrade has changed it. */
  event("conversation.continued", { ...routing, turn: Turn, text: z.string(), system: z.string().optional() }),
  /** The prompt takes the place of all but the last `keptMessages`. `kept` results stay whole. */
  event("conversation.compacted", {
    ...opening,
    kept: z.number(),
    keptMessages: z.number().optional(),
    /** The request for the summary that the prompt holds. */
    summarized: Paid.optional(),
  }),
  event("model.requested", {
    model: z.string(),
    contextTokens: z.number().optional(),
    /** The tools were described in the prompt's text. */
    textTools: z.boolean().optional(),
    /** A digest of the model, the instructions and the tools, which is what a provider signs its reasoning for. */
    binding: z.string().optional(),
  }),
  event("model.replied", {
    parts: z.array(ReplyPart),
    /** The output limit cut it short, so none of its calls may run. */
    truncated: z.boolean(),
    usage: TokenUsage.nullable(),
    cost: Cost.nullable(),
  }),
  event("model.failed", RequestFailure.shape),

  /** An outside agent's call is in no reply of the log, so these events describe it. */
  event("tool.started", { callId: z.string(), name: z.string().optional(), target: z.string().optional() }),
  event("tool.finished", {
    callId: z.string(),
    name: z.string(),
    target: z.string(),
    input: z.string().optional(),
    durationMs: z.number().optional(),
    /** A code that the tool declares, or null if it worked. */
    error: z.string().nullable(),
    /** What the model is told. */
    output: z.string(),
    typeErrors: z.array(Diagnostic).optional(),
    failedTests: z.array(TestFailure).optional(),
    /** A read whose text the conversation held already, so that the output only points to it. */
    inView: z.boolean().optional(),
    /** What the call saw. With `isSent`, it follows the reply's results to the model. */
    picture: Image.extend({ isSent: z.boolean() }).optional(),
  }),
  /** A person ended the call before it had a result. */
  event("tool.stopped", { callId: z.string(), name: z.string(), target: z.string() }),
  event("loop.noticed", { hint: z.string() }),
  event("plan.submitted", { plan: Plan, done: Done.optional() }),
  event("edit.finished", { summary: z.string(), subject: z.string().optional() }),
  event("answer.given", { text: z.string() }),

  /** A model is asked for the commit message, or to sum up the conversation. */
  event("summary.requested", {}),
  event("summary.written", { ...Paid.shape, summary: z.string(), subject: z.string().optional() }),
  event("summary.failed", { message: z.string(), partial: z.boolean() }),
] as const;
