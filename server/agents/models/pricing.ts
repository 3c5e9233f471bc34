import type { ModelConnection } from "../../config/model-connection";
import { Cost, type TokenUsage } from "../../core/model/conversation";

/** It is large, so a command that asks no model never loads it. */
let priceList: Promise<typeof import("@pydantic/genai-prices")> | undefined;

/** Prices one request alone, since a tier applies to a whole request. Null means unpriced, which is not free. */
export async function priceRequest(connection: ModelConnection, usage: TokenUsage): Promise<Cost | null> {
  const { provider, id, url, price: rates } = connection;
  if (rates) {
    const { inputTokens, cachedInputTokens: cached, outputTokens } = usage;
    const perMillion = (inputTokens - cached) * rates.input + cached * rates.cachedInput + outputTokens * rates.output;
    return { usd: perMillion / 1e6, rates };
  }
  const { calcPrice, findProvider } = await (priceList ??= import("@pydantic/genai-prices"));
  // A local server may serve a model under a hosted one's name, so a compatible server is known by its address alone.
  const seller = findProvider(provider === "compatible" ? { providerApiUrl: url } : { providerId: provider });
  const tokens = {
    input_tokens: usage.inputTokens,
    cache_read_tokens: usage.cachedInputTokens,
    cache_write_tokens: usage.cacheWriteTokens,
    output_tokens: usage.outputTokens,
  };
  const price = seller && calcPrice(tokens, id, { providerId: seller.id });
  // The rates hold class instances, which the round trip turns into plain data.
  return price
    ? Cost.parse({ usd: price.total_price, rates: JSON.parse(JSON.stringify(price.model_price)) as unknown })
    : null;
}
