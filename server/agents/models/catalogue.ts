import type { ModelInfo, PriceCalculation, Provider, Usage } from "@pydantic/genai-prices";
import type { ModelConnection } from "../../config/model-connection";

type Named = Pick<ModelConnection, "provider" | "url" | "id">;

/** It is large, so a command that asks no model never loads it. */
let loaded: Promise<typeof import("@pydantic/genai-prices")> | undefined;
const catalogue = (): NonNullable<typeof loaded> => (loaded ??= import("@pydantic/genai-prices"));

/** A local server may serve a model under a hosted one's name, so a compatible server is known by its address alone. */
export async function sellerOf({ provider, url }: Omit<Named, "id">): Promise<Provider | undefined> {
  const { findProvider } = await catalogue();
  return findProvider(provider === "compatible" ? { providerApiUrl: url } : { providerId: provider });
}

export async function listedPrice(model: Named, usage: Usage): Promise<PriceCalculation | null> {
  const seller = await sellerOf(model);
  return seller ? (await catalogue()).calcPrice(usage, model.id, { providerId: seller.id }) : null;
}

export async function listedModel(model: Named): Promise<ModelInfo | undefined> {
  return (await listedPrice(model, {}))?.model;
}
