import { createHash } from "node:crypto";
import type { LanguageModelV3Message, LanguageModelV3Prompt } from "@ai-sdk/provider";
import { callInput, toolCalls, type Message, type ReplyPart, type UserMessage } from "../../core/model/conversation";

type Content<Role> = Extract<LanguageModelV3Message, { role: Role }>["content"];

export interface WireRules {
  /** By blob id. An image that is not here is named in a line of text. */
  images: ReadonlyMap<string, Uint8Array> | undefined;
  /** The ids of calls that this provider takes. */
  callId: RegExp;
}

const CACHE_UP_TO_HERE = { anthropic: { cacheControl: { type: "ephemeral" } } };

/** A conversation in the form that the providers' SDKs take. Parts of it may have been written by another provider's model. */
export function wirePrompt(system: string, messages: readonly Message[], rules: WireRules): LanguageModelV3Prompt {
  const prompt: LanguageModelV3Prompt = [{ role: "system", content: system }];
  const ids = new CallIds(rules.callId);
  for (const message of messages) {
    const next = wireMessage(message, rules, ids);
    const previous = prompt.at(-1);
    if (next.content.length === 0) continue;
    // Gemini wants all results of one reply in one message, and many chat templates insist that the two sides take turns.
    if (previous?.role === "tool" && next.role === "tool") previous.content.push(...next.content);
    else if (previous?.role === "user" && next.role === "user") previous.content.push(...next.content);
    else prompt.push(next);
  }
  const marked = cachePoints(prompt);
  return prompt.map((message, index) =>
    marked.includes(index) ? { ...message, providerOptions: CACHE_UP_TO_HERE } : message,
  );
}

/**
 * Only Claude's caching has to be asked for, at four places at most. The tools and instructions outlast a conversation.
 * It looks back only so far for an earlier entry, so the end of the last request is marked again.
 */
export function cachePoints(messages: readonly { role: string }[]): number[] {
  return [0, messages.findLastIndex(({ role }) => role === "assistant") - 1, messages.length - 1];
}

function wireMessage(message: Message, rules: WireRules, ids: CallIds): LanguageModelV3Message {
  switch (message.role) {
    case "user":
      return { role: "user", content: userContent(message, rules) };
    case "assistant": {
      const { parts } = message;
      // Providers refuse a reply that is empty, or that breaks off in a thought.
      const last = parts.findLastIndex((part) => part.type === "text" && part.text.trim());
      const sent = toolCalls(parts).length > 0 ? parts : parts.slice(0, last + 1);
      return { role: "assistant", content: sent.map((part) => wirePart(part, ids)) };
    }
    case "tool": {
      const output = { type: message.failed ? "error-text" : "text", value: message.text } as const;
      const call = { toolCallId: ids.ofResult(message.callId), toolName: toolName(message.name) };
      return { role: "tool", content: [{ type: "tool-result", ...call, output }] };
    }
  }
}

function userContent({ text, images = [] }: UserMessage, rules: WireRules): Content<"user"> {
  const shown = images.map(({ name, mediaType, blob }): Content<"user">[number] => {
    const data = rules.images?.get(blob);
    return data
      ? { type: "file", mediaType, data }
      : { type: "text", text: `[The image ${name} can't be shown to you.]` };
  });
  return text ? [{ type: "text", text }, ...shown] : shown;
}

function wirePart(part: ReplyPart, ids: CallIds): Content<"assistant">[number] {
  if (part.type !== "tool-call") return part;
  const { callId, name, providerOptions } = part;
  // Providers refuse a history whose arguments are not an object, even when their own model wrote them.
  const input = callInput(part);
  const isObject = typeof input === "object" && input !== null && !Array.isArray(input);
  const toolCallId = ids.ofCall(callId);
  return { type: "tool-call", toolCallId, toolName: toolName(name), input: isObject ? input : {}, providerOptions };
}

/** A model may have called a tool by a name that no provider allows. */
const toolName = (name: string): string => name.replace(/[^\w-]/g, "_").slice(0, 64) || "unknown";

/** Replaces ids that this provider would refuse, or that came before. Each depends only on earlier messages, so caches hold. */
class CallIds {
  private readonly used = new Set<string>();
  private readonly unanswered = new Map<string, string[]>();

  constructor(private readonly allowed: RegExp) {}

  ofCall(written: string): string {
    const isFit = this.allowed.test(written) && !this.used.has(written);
    // Nine letters and digits suit every provider.
    const id = isFit ? written : createHash("sha256").update(`${this.used.size} ${written}`).digest("hex").slice(0, 9);
    this.used.add(id);
    this.unanswered.set(written, [...(this.unanswered.get(written) ?? []), id]);
    return id;
  }

  ofResult(written: string): string {
    return this.unanswered.get(written)?.shift() ?? written;
  }
}
