import type {
  LanguageModelV3FunctionTool,
  LanguageModelV3StreamPart,
  SharedV3ProviderMetadata,
} from "@ai-sdk/provider";
import { ReplyPart, type Message, type TokenUsage } from "../../run/conversation";
import type { EventOf } from "../../run/events";
import type { ModelConnection } from "../../settings/model-connection";
import { describeFailure, type ModelFailure } from "./failure";
import { priceRequest } from "./pricing";
import { providerClient } from "./providers";
import { wirePrompt } from "./wire-prompt";

export interface ModelRequest {
  system: string;
  messages: readonly Message[];
  tools: LanguageModelV3FunctionTool[];
  /** The same for requests that share a prefix. */
  cacheKey: string;
  signal: AbortSignal;
  /** Gets the reply's text so far. */
  onText?: (text: string) => void;
}

export type ModelReply = EventOf<"model.replied">;
type Finish = Extract<LanguageModelV3StreamPart, { type: "finish" }>;

/** One request, with no retries: the log counts those, so that they are visible and survive a restart. */
export async function askModel(connection: ModelConnection, request: ModelRequest): Promise<ModelReply | ModelFailure> {
  const { model, options } = await providerClient(connection, request.cacheKey);
  const reply = new ReplyBuilder(request.onText);
  let begun = false;
  try {
    const { stream } = await model.doStream({
      ...options,
      prompt: wirePrompt(request.system, request.messages),
      tools: request.tools.length > 0 ? request.tools : undefined,
      abortSignal: request.signal,
    });
    begun = true;
    for await (const part of stream as unknown as AsyncIterable<LanguageModelV3StreamPart>) reply.add(part);
    // A stream that ends early but cleanly has no error, and may hold a call that only looks whole.
    const reason = reply.finish?.finishReason.unified ?? "other";
    if (reason !== "stop" && reason !== "tool-calls" && reason !== "length") {
      throw new Error(reply.finish?.finishReason.raw ?? "the stream ended early");
    }
  } catch (error) {
    request.signal.throwIfAborted();
    return describeFailure(error, connection, begun);
  }

  const usage = reply.usage();
  const cost = usage && (await priceRequest(connection, usage));
  return {
    type: "model.replied",
    parts: reply.parts(),
    truncated: reply.finish?.finishReason.unified === "length",
    usage,
    cost,
  };
}

/** Gathers a stream into whole parts, each with the signatures that its provider attached along the way. */
class ReplyBuilder {
  finish: Finish | null = null;
  private readonly blocks = new Map<string, { part: ReplyPart; metadata?: SharedV3ProviderMetadata }>();

  constructor(private readonly onText?: (text: string) => void) {}

  add(chunk: LanguageModelV3StreamPart): void {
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
