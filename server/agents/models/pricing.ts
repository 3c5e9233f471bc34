import type { ModelConnection } from "../../config/model-connection";
import type { Price } from "../../config/stored-settings";
import { Cost, type TokenUsage } from "../../core/model/conversation";
import { listedModel, listedPrice } from "./catalogue";

/** Prices one request alone, since a tier applies to a whole request. Null means unpriced, which is not free. */
export async function priceRequest(connection: ModelConnection, usage: TokenUsage): Promise<Cost | null> {
  if (connection.price) return atRates(connection.price, usage);
  const price = await listedPrice(connection, {
    input_tokens: usage.inputTokens,
    cache_read_tokens: usage.cachedInputTokens,
    cache_write_tokens: usage.cacheWriteTokens,
    output_tokens: usage.outputTokens,
  });
  if (!price) return connection.unlistedPrice ? atRates(connection.unlistedPrice, usage) : null;
  // The rates hold class instances, which the round trip turns into plain data.
  return Cost.parse({ usd: price.total_price, rates: JSON.parse(JSON.stringify(price.model_price)) as unknown });
}

function atRates(rates: Price, { inputTokens, cachedInputTokens: cached, outputTokens }: TokenUsage): Cost {
  const perMillion = (inputTokens - cached) * rates.input + cached * rates.cachedInput + outputTokens * rates.output;
  return { usd: perMillion / 1e6, rates };
}

/** Why a limit in dollars can't be kept with this model, or null if it can. */
export async function whyUnpriced(connection: ModelConnection): Promise<string | null> {
  if (connection.price ?? connection.unlistedPrice ?? (await listedModel(connection))) return null;
  return (
    `${connection.name} has no known price, so a limit in dollars can't hold. Give its price in Settings, or set ` +
    "HOLDPOINT_MODEL_PRICE to the dollars for a million input and output tokens, such as 3,15 (or 0 if it is free)."
  );
}
