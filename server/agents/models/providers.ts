import type { LanguageModelV3 } from "@ai-sdk/provider";
import QuickLRU from "quick-lru";
import type { ModelConnection } from "../../config/model-connection";
import { fetchThrough } from "../../system/fetch-through";
import type { ProviderClient } from "./provider-client";

/** A client compiles its schemas when it is first used, so a run keeps its own from request to request. */
const clients = new QuickLRU<string, ProviderClient>({ maxSize: 64 });

export async function providerClient(connection: ModelConnection, cacheKey: string): Promise<ProviderClient> {
  const key = JSON.stringify([connection, cacheKey]);
  const client = clients.get(key) ?? (await createClient(connection));
  clients.set(key, client);
  return client;
}

/** The address and key are always passed, so that no SDK looks for its own in the process's environment. */
async function createClient({ provider, id, url, key, proxy }: ModelConnection): Promise<ProviderClient> {
  const settings = { baseURL: url, apiKey: key, fetch: await fetchThrough(proxy) };
  switch (provider) {
    case "anthropic":
      return clientOf((await import("@ai-sdk/anthropic")).createAnthropic(settings)(id));
    case "openai":
      return clientOf((await import("@ai-sdk/openai")).createOpenAI(settings).responses(id));
    case "google":
      return clientOf((await import("@ai-sdk/google")).createGoogleGenerativeAI(settings)(id));
    case "compatible":
      return (await import("./compatible/client")).compatibleClient(id, settings);
  }
}

function clientOf(model: LanguageModelV3): ProviderClient {
  return {
    stream: async (call) => (await model.doStream(call)).stream,
    // Anthropic's characters, and OpenAI's length.
    callId: () => /^[\w-]{1,64}$/,
  };
}
