import type { LanguageModelV3Message, LanguageModelV3Prompt } from "@ai-sdk/provider";
import { callInput, type Message, type ReplyPart } from "../../core/model/conversation";

type AssistantPart = Extract<LanguageModelV3Message, { role: "assistant" }>["content"][number];

const CACHE_UP_TO_HERE = { anthropic: { cacheControl: { type: "ephemeral" } } };

/** A conversation in the form that the providers' SDKs take. */
export function wirePrompt(system: string, messages: readonly Message[]): LanguageModelV3Prompt {
  const prompt: LanguageModelV3Prompt = [{ role: "system", content: system }];
  for (const message of messages) {
    const next = wireMessage(message);
    const previous = prompt.at(-1);
    // Gemini wants all results of one reply in one message.
    if (previous?.role === "tool" && next.role === "tool") previous.content.push(...next.content);
    else prompt.push(next);
  }
  // Only Anthropic's caching has to be asked for, at four places at most. The tools and instructions outlast a
  // conversation. It looks back only so far for an earlier entry, so the end of the last request is marked again.
  const marked = [0, prompt.findLastIndex(({ role }) => role === "assistant") - 1, prompt.length - 1];
  return prompt.map((message, index) =>
    marked.includes(index) ? { ...message, providerOptions: CACHE_UP_TO_HERE } : message,
  );
}

function wireMessage(message: Message): LanguageModelV3Message {
  switch (message.role) {
    case "user":
      return { role: "user", content: [{ type: "text", text: message.text }] };
    case "assistant":
      return { role: "assistant", content: message.parts.map(wirePart) };
    case "tool": {
      const output = { type: message.failed ? "error-text" : "text", value: message.text } as const;
      return {
        role: "tool",
        content: [{ type: "tool-result", toolCallId: message.callId, toolName: message.name, output }],
      };
    }
  }
}

function wirePart(part: ReplyPart): AssistantPart {
  if (part.type !== "tool-call") return part;
  const { callId, name, providerOptions } = part;
  // Providers refuse a history whose arguments are not an object, even when their own model wrote them.
  const input = callInput(part);
  const isObject = typeof input === "object" && input !== null && !Array.isArray(input);
  return { type: "tool-call", toolCallId: callId, toolName: name, input: isObject ? input : {}, providerOptions };
}
