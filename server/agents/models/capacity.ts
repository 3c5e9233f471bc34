import type { ModelConnection } from "../../config/model-connection";

/** What a model can take. Null means that it is not known. */
export interface Capacity {
  contextTokens: number | null;
  seesImages: boolean | null;
}

export function capacityOf({ contextTokens }: ModelConnection): Promise<Capacity> {
  return Promise.resolve({ contextTokens, seesImages: null });
}
