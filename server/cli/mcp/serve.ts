import { once } from "node:events";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import manifest from "../../../package.json" with { type: "json" };
import type { Environment } from "../../config/environment";
import { ensureDataFolder } from "../../config/ownership";
import { ownSecrets } from "../../config/secrets";
import { git } from "../../repository/git";
import { openClone } from "../open-repository";
import { stopSignal } from "../stop-signal";
import { Tasks } from "./tasks";
import { offerTools } from "./tools";
import { WorkingCopy } from "./working-copy";

/** `holdpoint mcp`. It serves until its client closes its input. Standard output belongs to the protocol. */
export async function serveMcp(
  options: { repo: string; install: boolean; noSandbox: boolean },
  env: Environment,
): Promise<void> {
  const clone = await openClone(options.repo, env);
  const trusted = await git(clone.repository, ["rev-parse", "--verify", "HEAD"]);
  await clone.fetch(trusted);
  const gone = new AbortController();
  process.stdin.once("end", () => gone.abort());
  const stopped = AbortSignal.any([gone.signal, stopSignal()]);
  const copy = new WorkingCopy(clone, env, { ...options, trusted });
  const tasks = new Tasks(clone.repository, env, stopped);
  const secrets = (): string[] => ownSecrets(ensureDataFolder(env), env);

  const serving = serveStdio(() => {
    const server = new McpServer({ name: manifest.name, version: manifest.version });
    offerTools(server, { copy, tasks, secrets, stopped });
    return server;
  });
  await once(stopped, "abort");
  await Promise.all([serving.close(), copy.close(), tasks.close()]);
}
