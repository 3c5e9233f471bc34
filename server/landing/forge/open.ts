import type { ForgeKind, ForgeRepository } from "../../core/model/forge";
import type { Forge } from "./forge";
import type { ForgeLine } from "./line";

const CLIENTS: Record<ForgeKind, () => Promise<new (repository: ForgeRepository, line: ForgeLine) => Forge>> = {
  github: async () => (await import("./github/client")).GitHub,
  gitlab: async () => (await import("./gitlab/client")).GitLab,
  gitea: async () => (await import("./gitea/client")).Gitea,
};

/** By path. A client remembers who may push, so it lasts as long as its line. */
const opened = new WeakMap<ForgeLine, Map<string, Forge>>();

/** Each client is loaded only once it is needed. */
export async function openForge(repository: ForgeRepository, line: ForgeLine): Promise<Forge> {
  const Client = await CLIENTS[repository.kind]();
  const clients = opened.get(line) ?? new Map<string, Forge>();
  const client = clients.get(repository.path) ?? new Client(repository, line);
  opened.set(line, clients.set(repository.path, client));
  return client;
}
