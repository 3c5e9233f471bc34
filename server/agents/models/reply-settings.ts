import type { LanguageModelV3CallOptions } from "@ai-sdk/provider";
import type { ModelConnection } from "../../config/model-connection";
import { Effort } from "../../core/model/conversation";
import type { Capacity } from "./families";

export type ReplySettings = Pick<LanguageModelV3CallOptions, "maxOutputTokens" | "providerOptions">;

/** What nearly every model that reasons accepts. */
const USUAL_EFFORTS: Effort[] = ["low", "medium", "high"];

/** For models that take no level. Anthropic's least is 1,024, and Gemini 2.5 Flash's most is 24,576. */
const THINKING_TOKENS: Record<Effort, number> = {
  minimal: 1024,
  low: 2048,
  medium: 8192,
  high: 16_384,
  xhigh: 24_576,
  max: 24_576,
};

/** The highest level that the model has, up to the one that was asked for, or else its lowest. */
function nearestEffort(asked: Effort, offered: readonly Effort[]): Effort | undefined {
  const rank = (level: Effort): number => Effort.options.indexOf(level);
  return offered.findLast((level) => rank(level) <= rank(asked)) ?? offered[0];
}

/** The limit includes thinking. A provider refuses one that is beyond its model's, or beyond what the window has left. */
function outputLimit(
  { provider, effort }: ModelConnection,
  capacity: Capacity,
  promptTokens?: number,
): number | undefined {
  const { contextTokens, outputTokens } = capacity;
  if (provider === "compatible" && !contextTokens && !outputTokens) return undefined;
  // OpenAI and many gateways count the whole limit against the rate limit or the credit, used or not.
  const usual = provider === "anthropic" || provider === "google" ? 64_000 : 32_000;
  const wanted = effort === "xhigh" || effort === "max" ? 2 * usual : usual;
  // The prompt's size is an estimate.
  const room = contextTokens ? 0.9 * (contextTokens - (promptTokens ?? 0.75 * contextTokens)) : Infinity;
  return Math.min(wanted, outputTokens ?? 32_000, Math.max(256, Math.floor(room)));
}

/** How long the reply may be and how hard the model is to think, in each provider's terms. */
export function replySettings(
  connection: ModelConnection,
  capacity: Capacity,
  { promptTokens, cacheKey }: { promptTokens?: number; cacheKey: string },
): ReplySettings {
  const maxOutputTokens = outputLimit(connection, capacity, promptTokens);
  const { effort: asked, provider } = connection;
  const { thinking, efforts } = capacity;
  const effort = asked ? nearestEffort(asked, efforts ?? USUAL_EFFORTS) : undefined;
  const limit = maxOutputTokens ?? Infinity;
  const budget = asked && thinking === "budget" ? Math.min(THINKING_TOKENS[asked], Math.floor(limit / 2)) : undefined;
  switch (provider) {
    case "anthropic":
      // Unless it is asked for, the thinking comes empty, and with it the model's notes between calls.
      if (thinking === "adaptive") {
        const anthropic = { thinking: { type: "adaptive", display: "summarized" }, effort };
        return { maxOutputTokens, providerOptions: { anthropic } };
      }
      if (!budget || budget < THINKING_TOKENS.minimal) return { maxOutputTokens };
      // The SDK adds the budget to the limit.
      return {
        maxOutputTokens: limit - budget,
        providerOptions: { anthropic: { thinking: { type: "enabled", budgetTokens: budget } } },
      };
    case "openai": {
      // With `store` on, the SDK sends ids in place of earlier replies, and the log would not be the whole prompt.
      const openai = { store: false, promptCacheKey: cacheKey, reasoningEffort: effort };
      return { maxOutputTokens, providerOptions: { openai } };
    }
    case "google": {
      if (!thinking) return { maxOutputTokens };
      const amount = thinking === "budget" ? { thinkingBudget: budget } : { thinkingLevel: effort };
      return { maxOutputTokens, providerOptions: { google: { thinkingConfig: { includeThoughts: true, ...amount } } } };
    }
    case "compatible":
      return { maxOutputTokens, providerOptions: { compatible: { reasoningEffort: effort } } };
  }
}
