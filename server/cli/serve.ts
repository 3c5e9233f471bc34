import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { isLoopback, UNENCRYPTED } from "../api/origins";
import { openPages } from "../api/pages";
import { startServer } from "../api/server";
import { databaseUrl, type Environment } from "../config/environment";
import { ensureDataFolder, readOwner, tryToOwn, type Ownership } from "../config/ownership";
import { UserFacingError } from "../core/base/errors";
import { reclaimUntil, spareMemory } from "./long-running";
import { stopSignal } from "./stop-signal";

/** Long enough for a command such as `holdpoint list` to finish and hand the data folder back. */
const PATIENCE_MS = 5000;

export async function serve({ host, port }: { host: string; port: number }, env: Environment): Promise<void> {
  spareMemory();
  if (databaseUrl(env)) return (await import("./team")).serveTeam({ host, port }, env);
  const stopped = once(stopSignal(), "abort");
  const home = ensureDataFolder(env);
  const ownership = await own(home);
  const server = await startServer({ home, env, ownership, host, port, pages: await openPages() });
  server.services.queue?.adoptAll();
  server.services.errands?.start();
  server.services.pulls.start();

  const { problem } = server.services.pool.machine.sandbox;
  if (problem) console.error(`There is no sandbox, so runs will ask before they run any code. ${problem}`);
  if (!isLoopback(host)) console.error(UNENCRYPTED);
  console.log(`Holdpoint is ready. Its data is in ${home}\nSign in: ${server.signInLink}`);
  await reclaimUntil(stopped, server.services.pool);
  await server.close();
}

async function own(home: string): Promise<Ownership> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(100)) {
    const ownership = await tryToOwn(home);
    if (ownership) return ownership;
    const owner = readOwner(home);
    if (owner?.dashboard) {
      throw new UserFacingError(
        "conflict",
        `Holdpoint already serves this data folder at ${owner.url}: use that, or stop process ${owner.pid} first.`,
      );
    }
    if (Date.now() > deadline) {
      throw new UserFacingError(
        "conflict",
        `A holdpoint command is using ${home}: wait for it, or stop it with Ctrl-C, which keeps its run.`,
      );
    }
  }
}
