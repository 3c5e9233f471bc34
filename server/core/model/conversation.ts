import { z } from "zod";
import { Image } from "./attachment";

export const Route = z.enum(["plan", "generate", "fix", "summarize"]);
export type Route = z.infer<typeof Route>;

/** How hard a model is to think. */
export const Effort = z.enum(["minimal", "low", "medium", "high", "xhigh", "max"]);
export type Effort = z.infer<typeof Effort>;

/** The model of the built-in example. It is a script: no provider is called. */
export const SCRIPTED_MODEL = "scripted:example";

/** Signatures and ids that a provider expects back unchanged. */
const providerOptions = z.record(z.string(), z.record(z.string(), z.json())).optional();

export const ToolCall = z.object({
  type: z.literal("tool-call"),
  callId: z.string(),
  name: z.string(),
  /** As the model wrote it, which may not be valid JSON. */
  input: z.string(),
  providerOptions,
});
export type ToolCall = z.infer<typeof ToolCall>;

export const ReplyPart = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["text", "reasoning"]), text: z.string(), providerOptions }),
  ToolCall,
]);
export type ReplyPart = z.infer<typeof ReplyPart>;

/** Input includes cache reads and writes, and output includes reasoning. */
export const TokenUsage = z.object({
  inputTokens: z.number(),
  cachedInputTokens: z.number(),
  cacheWriteTokens: z.number(),
  outputTokens: z.number(),
  reasoningTokens: z.number().optional(),
});
export type TokenUsage = z.infer<typeof TokenUsage>;

/** The price of one request, with the rates that gave it, since rates change. */
export const Cost = z.object({ usd: z.number(), rates: z.record(z.string(), z.json()) });
export type Cost = z.infer<typeof Cost>;

export const RequestFailure = z.object({
  cause: z.enum(["rate_limit", "transient", "overflow", "fatal"]),
  message: z.string(),
  retryAfterMs: z.number().nullable(),
  /** The reply had begun, so the provider may have charged for it. */
  partial: z.boolean(),
});
export type RequestFailure = z.infer<typeof RequestFailure>;

/** What the agent is to do now. */
export const Turn = z.enum(["plan", "edit", "answer"]);
export type Turn = z.infer<typeof Turn>;

export const Message = z.discriminatedUnion("role", [
  z.object({
    role: z.literal("user"),
    text: z.string(),
    images: z.array(Image).optional(),
    /** Set on the message that begins one. */
    turn: Turn.optional(),
  }),
  z.object({ role: z.literal("assistant"), parts: z.array(ReplyPart) }),
  z.object({ role: z.literal("tool"), callId: z.string(), name: z.string(), text: z.string(), failed: z.boolean() }),
]);
export type Message = z.infer<typeof Message>;
export type UserMessage = Extract<Message, { role: "user" }>;

export function replyText(parts: readonly ReplyPart[]): string {
  return parts
    .flatMap((part) => (part.type === "text" ? [part.text] : []))
    .join("\n")
    .trim();
}

export function partText(part: ReplyPart): string {
  return part.type === "tool-call" ? `${part.name} ${part.input}` : part.text;
}

export function messageText(message: Message): string {
  return message.role === "assistant" ? message.parts.map(partText).join("\n") : message.text;
}

/** Reasoning and its signatures hold only for the model, the tools and the earlier messages that they were made with. */
export function unsigned(messages: readonly Message[]): Message[] {
  return messages.map((message) => {
    if (message.role !== "assistant") return message;
    const said = message.parts.filter(({ type }) => type !== "reasoning");
    return { role: "assistant", parts: said.map((part) => ({ ...part, providerOptions: undefined })) };
  });
}

export function imagesIn(messages: readonly Message[]): Image[] {
  return messages.flatMap((message) => (message.role === "user" && message.images) || []);
}

export function toolCalls(parts: readonly ReplyPart[]): ToolCall[] {
  return parts.filter((part) => part.type === "tool-call");
}

/** A call's arguments, or undefined if they are not JSON. No arguments at all are an empty object. */
export function callInput({ input }: Pick<ToolCall, "input">): unknown {
  try {
    return JSON.parse(input.trim() || "{}");
  } catch {
    return undefined;
  }
}

const Target = z
  .object({ path: z.string(), command: z.string(), pattern: z.string(), query: z.string(), name: z.string() })
  .partial();

/** What a call is about, for one line of a timeline. */
export function callTarget(call: Pick<ToolCall, "input">): string {
  const { command, pattern, query, path, name } = Target.safeParse(callInput(call)).data ?? {};
  return command ?? pattern ?? query ?? path ?? name ?? "";
}
