import type {
  LanguageModelV3FunctionTool,
  LanguageModelV3StreamPart,
  SharedV3ProviderMetadata,
} from "@ai-sdk/provider";
import type { ModelConnection } from "../../config/model-connection";
import { MOST } from "../../core/base/size-limits";
import { ReplyPart, type Message, type TokenUsage } from "../../core/model/conversation";
import type { EventOf } from "../../core/run/events";
import { describeFailure, withheld, type ModelFailure } from "./failure";
import { priceRequest } from "./pricing";
import { providerClient } from "./providers";
import { withTextCalls } from "./text-calls";
import { withToolsAsText } from "./text-tools";
import { wirePrompt } from "./wire-prompt";

export interface ModelRequest {
  system: string;
  messages: readonly Message[];
  tools: LanguageModelV3FunctionTool[];
  /** The names that make JSON in the reply's text a call. They include tools that are not on offer now. */
  toolNames?: readonly string[];
  /** The bytes of the messages' images, by blob id. */
  images?: ReadonlyMap<string, Uint8Array>;
  /** About how large the request is, so that the reply's limit can be fitted to the context. */
  promptTokens?: number;
  /** The same for requests that share a prefix. */
  cacheKey: string;
  signal: AbortSignal;
  /** Gets the reply's text so far. */
  onText?: (text: string) => void;
}

export type ModelReply = EventOf<"model.replied">;
type Finish = Extract<LanguageModelV3StreamPart, { type: "finish" }>;

/** Gemini's ending for a call that it could not form. That is the model's to correct, like any unusable reply. */
const MALFORMED_CALL = "MALFORMED_FUNCTION_CALL";

/** One request, with no retries: the log counts those, so that they are visible and survive a restart. */
export async function askModel(connection: ModelConnection, request: ModelRequest): Promise<ModelReply | ModelFailure> {
  const { model, options } = await providerClient(connection, request.cacheKey);
  const reply = new ReplyBuilder(request.onText);
  const { system, messages } = connection.textTools
    ? withToolsAsText(request.system, request.messages, request.tools)
    : request;
  let begun = false;
  try {
    const { stream } = await model.doStream({
      ...options,
      prompt: wirePrompt(system, messages),
      tools: request.tools.length > 0 && !connection.textTools ? request.tools : undefined,
      abortSignal: request.signal,
    });
    begun = true;
    for await (const part of stream as unknown as AsyncIterable<LanguageModelV3StreamPart>) {
      reply.add(part);
      if (reply.characters > MOST.replyCharacters)
        return { type: "model.replied", parts: [], truncated: true, usage: null, cost: null };
    }
    // A stream that ends early but cleanly has no error, and may hold a call that only looks whole.
    const { unified = "other", raw } = reply.finish?.finishReason ?? {};
    if (unified === "content-filter") return withheld(connection, raw);
    if (!["stop", "tool-calls", "length"].includes(unified) && raw !== MALFORMED_CALL) {
      throw new Error(raw ?? "the stream ended early");
    }
  } catch (error) {
    request.signal.throwIfAborted();
    return describeFailure(error, connection, begun);
  }

  const usage = reply.usage();
  const cost = usage && (await priceRequest(connection, usage));
  const truncated = reply.finish?.finishReason.unified === "length";
  const parts = reply.finish?.finishReason.raw === MALFORMED_CALL ? [] : reply.parts();
  return {
    type: "model.replied",
    parts: truncated ? parts : withTextCalls(parts, request.toolNames ?? []),
    truncated,
    usage,
    cost,
  };
}

/** Gathers a stream into whole parts, each with the signatures that its provider attached along the way. */
class ReplyBuilder {
  finish: Finish | null = null;
  characters = 0;
  private readonly blocks = new Map<string, { part: ReplyPart; metadata?: SharedV3ProviderMetadata }>();

  constructor(private readonly onText?: (text: string) => void) {}

  add(chunk: LanguageModelV3StreamPart): void {
    if ("delta" in chunk) this.characters += chunk.delta.length;
    switch (chunk.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
        return this.extend("text", chunk);
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end":
        return this.extend("reasoning", chunk);
      case "tool-call": {
        const part = { type: "tool-call", callId: chunk.toolCallId, name: chunk.toolName, input: chunk.input } as const;
        this.blocks.set(`call ${this.blocks.size}`, { part, metadata: chunk.providerMetadata });
        return;
      }
      case "finish":
        this.finish = chunk;
        return;
      case "error":
        throw chunk.error;
      default:
        return;
    }
  }

  parts(): ReplyPart[] {
    return (
      [...this.blocks.values()]
        .filter(
          ({ part, metadata }) =>
            part.type === "tool-call" || part.text.trim() || (part.type === "reasoning" && metadata),
        )
        // The round trip drops the undefined values that SDKs leave in their metadata.
        .map(({ part, metadata }) =>
          ReplyPart.parse(JSON.parse(JSON.stringify({ ...part, providerOptions: metadata }))),
        )
    );
  }

  usage(): TokenUsage | null {
    const { inputTokens, outputTokens } = this.finish?.usage ?? {};
    if (!inputTokens?.total) return null;
    return {
      inputTokens: inputTokens.total,
      cachedInputTokens: inputTokens.cacheRead ?? 0,
      cacheWriteTokens: inputTokens.cacheWrite ?? 0,
      outputTokens: outputTokens?.total ?? 0,
      reasoningTokens: outputTokens?.reasoning,
    };
  }

  private extend(
    type: "text" | "reasoning",
    chunk: { id: string; delta?: string; providerMetadata?: SharedV3ProviderMetadata },
  ): void {
    const known = this.blocks.get(`${type} ${chunk.id}`);
    const text = (known && known.part.type !== "tool-call" ? known.part.text : "") + (chunk.delta ?? "");
    this.blocks.set(`${type} ${chunk.id}`, {
      part: { type, text },
      metadata: chunk.providerMetadata ?? known?.metadata,
    });
    if (type === "text" && chunk.delta) this.onText?.(text);
  }
}
