import type { ForgeRepository } from "../../core/model/forge";
import type { Forge } from "./forge";
import type { ForgeLine } from "./line";

/** Each client is loaded only once it is needed. */
export async function openForge(repository: ForgeRepository, line: ForgeLine): Promise<Forge> {
  if (repository.kind === "gitea") return new (await import("./gitea/client")).Gitea(repository, line);
  throw new Error(`No client for ${repository.kind} at ${line.options.site.url}.`);
}
