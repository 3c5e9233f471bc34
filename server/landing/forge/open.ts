import type { ForgeRepository } from "../../core/model/forge";
import type { Forge } from "./forge";
import type { ForgeLine } from "./line";

/** Each client is loaded only once it is needed. */
export function openForge(repository: ForgeRepository, line: ForgeLine): Promise<Forge> {
  return Promise.reject(new Error(`No client for ${repository.kind} at ${line.options.site.url}.`));
}
