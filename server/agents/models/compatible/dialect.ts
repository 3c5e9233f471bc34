import { APICallError } from "@ai-sdk/provider";
import { cachePoints } from "../wire-prompt";

interface ChatMessage {
  role: string;
  content: string | object[] | null;
  tool_calls?: { extra_content?: object }[];
  reasoning_content?: string;
}

/** What some servers insist on, by the words in which they refuse a request without it. */
const DEMANDS = {
  /** Mistral, and the chat templates of its models and Gemma. */
  strictTurns: /roles must alternate|Unexpected role 'user' after role 'tool'/i,
  /** Mistral again. */
  shortIds: /tool.call.ids?\b.{0,80}\blength (of )?9/i,
  /** DeepSeek and Kimi, even with calls that another model made. */
  reasoning: /missing .?reasoning_content|reasoning_content.{0,40} (is missing|must be passed back)/i,
  /** Gemini 3, likewise. */
  signatures: /missing a .?thought_signature/i,
};
type Demand = keyof typeof DEMANDS;

/** Fields that a request works without, by the words that name them in a refusal. */
const EXTRAS = {
  reasoning_effort: /reasoning.effort|does not support thinking/i,
  reasoning_content: /reasoning_content/,
  reasoning_details: /reasoning_details/,
  reasoning: /[.'"`]reasoning\b/,
  stream_options: /stream_options/,
  max_tokens: /max_(completion_)?tokens/,
};
const REFUSED =
  /unsupported|not support|unknown|unrecognized|not (permitted|allowed|enabled)|invalid value|must be|should be|valid range|too large/i;

/** Google's word for a call that it did not sign. */
const UNSIGNED = { google: { thought_signature: "skip_thought_signature_validator" } };

/** How one server wants its requests. The model's name tells some of it, and the server's refusals tell the rest. */
export class Dialect {
  private readonly demands = new Set<Demand>();
  private readonly refused = new Set<string>();

  constructor(private readonly id: string) {
    if (/(mi[sx]|mini|magi|dev|code|pix)s?tral/i.test(id)) this.demands.add("strictTurns").add("shortIds");
    if (/^(models\/)?gemini-(?![12]\b)/.test(id)) this.demands.add("signatures");
  }

  callId(): RegExp {
    if (this.demands.has("shortIds")) return /^[a-zA-Z\d]{9}$/;
    // Kimi reads a tool's name from its own ids, which hold a dot and a colon.
    return /kimi/i.test(this.id) ? /./ : /^[\w-]{1,40}$/;
  }

  /** Each thing is learnt once, so asking again comes to an end. */
  learnFrom(error: unknown): boolean {
    // llama.cpp answers 500 when a chat template objects.
    if (!APICallError.isInstance(error) || ![400, 422, 500].includes(error.statusCode ?? 0)) return false;
    const said = error.responseBody ?? "";
    const known = this.demands.size + this.refused.size;
    const demanded = (Object.keys(DEMANDS) as Demand[]).filter((demand) => DEMANDS[demand].test(said));
    for (const demand of demanded) this.demands.add(demand);
    if (demanded.length === 0 && REFUSED.test(said)) {
      const sent = JSON.stringify(error.requestBodyValues);
      const extra = Object.entries(EXTRAS).find(([field, words]) => words.test(said) && sent.includes(`"${field}":`));
      if (extra) this.refused.add(extra[0]);
    }
    return this.demands.size + this.refused.size > known;
  }

  translate(body: Record<string, unknown>): Record<string, unknown> {
    const messages = (body.messages as ChatMessage[]).flatMap((message, index, all): ChatMessage[] => {
      if (message.role === "assistant") return [this.reply(message)];
      const needsReply = this.demands.has("strictTurns") && message.role === "user" && all[index - 1]?.role === "tool";
      return needsReply ? [this.reply({ role: "assistant", content: "I have the results." }), message] : [message];
    });
    // This is how OpenRouter and other gateways name Claude.
    const marked = this.id.includes("anthropic/") ? cachePoints(messages) : [];
    return {
      ...this.withoutRefused(body),
      messages: messages.map((message, index) => (marked.includes(index) ? cachedUpTo(message) : message)),
    };
  }

  private reply(message: ChatMessage): ChatMessage {
    const reply = this.withoutRefused(message);
    // Kimi takes an empty one for none.
    if (this.demands.has("reasoning")) reply.reasoning_content ??= " ";
    const [first, ...others] = reply.tool_calls ?? [];
    if (first && this.demands.has("signatures")) reply.tool_calls = [{ extra_content: UNSIGNED, ...first }, ...others];
    return reply;
  }

  private withoutRefused<T extends object>(fields: T): T {
    return Object.fromEntries(Object.entries(fields).filter(([name]) => !this.refused.has(name))) as T;
  }
}

function cachedUpTo(message: ChatMessage): ChatMessage {
  if (!message.content) return message;
  const parts = typeof message.content === "string" ? [{ type: "text", text: message.content }] : message.content;
  return { ...message, content: parts.with(-1, { ...parts.at(-1), cache_control: { type: "ephemeral" } }) };
}
