import type { LanguageModelV3, LanguageModelV3CallOptions } from "@ai-sdk/provider";
import QuickLRU from "quick-lru";
import type { ModelConnection } from "../../config/model-connection";
import { promptLimit } from "../../core/run/builtin/context-budget";

export interface ProviderClient {
  model: LanguageModelV3;
  options: Pick<LanguageModelV3CallOptions, "maxOutputTokens" | "providerOptions">;
}

// Left unset, the limit is 64,000 or more, and rate limits count against it.
const MAX_OUTPUT_TOKENS = 16_384;

/** A client compiles its schemas when it is first used, so a run keeps its own from request to request. */
const clients = new QuickLRU<string, ProviderClient>({ maxSize: 64 });

export async function providerClient(connection: ModelConnection, cacheKey: string): Promise<ProviderClient> {
  const key = JSON.stringify([connection, cacheKey]);
  const client = clients.get(key) ?? (await createClient(connection, cacheKey));
  clients.set(key, client);
  return client;
}

/** The address and key are always passed, so that no SDK looks for its own in the process's environment. */
async function createClient(
  { provider, id, url, key, contextTokens }: ModelConnection,
  cacheKey: string,
): Promise<ProviderClient> {
  const settings = { baseURL: url, apiKey: key };
  const maxOutputTokens = MAX_OUTPUT_TOKENS;
  switch (provider) {
    case "anthropic": {
      const { createAnthropic } = await import("@ai-sdk/anthropic");
      return { model: createAnthropic(settings)(id), options: { maxOutputTokens } };
    }
    case "openai": {
      const { createOpenAI } = await import("@ai-sdk/openai");
      // With `store` on, the SDK sends ids in place of earlier replies, and the log would not be the whole prompt.
      const providerOptions = { openai: { store: false, promptCacheKey: cacheKey } };
      return { model: createOpenAI(settings).responses(id), options: { maxOutputTokens, providerOptions } };
    }
    case "google": {
      const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
      return { model: createGoogleGenerativeAI(settings)(id), options: { maxOutputTokens } };
    }
    case "compatible": {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      // A small local model refuses a limit that is larger than its context, so there is none unless that is known.
      const room = contextTokens && contextTokens - promptLimit(contextTokens);
      return {
        model: createOpenAICompatible({ ...settings, name: "compatible", includeUsage: true })(id),
        options: room ? { maxOutputTokens: Math.min(maxOutputTokens, room) } : {},
      };
    }
  }
}
