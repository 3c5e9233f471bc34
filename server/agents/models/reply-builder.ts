import type { LanguageModelV3StreamPart, SharedV3ProviderMetadata } from "@ai-sdk/provider";
import { ReplyPart, type TokenUsage } from "../../core/model/conversation";

type Finish = Extract<LanguageModelV3StreamPart, { type: "finish" }>;

/** Gathers a stream into whole parts, each with the signatures that its provider attached along the way. */
export class ReplyBuilder {
  finish: Finish | null = null;
  characters = 0;
  private shown = "";
  private lastShown = "";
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
    if (chunk.delta) this.show(`${type} ${chunk.id}`, chunk.delta);
  }

  private show(block: string, delta: string): void {
    this.shown += this.shown && block !== this.lastShown ? `\n\n${delta}` : delta;
    this.lastShown = block;
    this.onText?.(this.shown);
  }
}
