import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { isLoopback } from "../api/access";
import { openPages } from "../api/pages";
import { startServer } from "../api/server";
import { UserFacingError } from "../run/errors";
import type { Environment } from "../settings/environment";
import { ensureDataFolder, readOwner, tryToOwn, type Ownership } from "../settings/ownership";
import { stopSignal } from "./stop-signal";

/** Long enough for a command such as `holdpoint list` to finish and hand the data folder back. */
const PATIENCE_MS = 5000;
const RECLAIM_EVERY_MS = 60 * 60_000;

/** A server stays up for weeks, beside compilers and test suites that need the memory more. */
const LESS_MEMORY = [
  // Otherwise garbage may grow to three times what is live.
  "--heap-growing-percent=30",
  // Optimizing the WebAssembly of Prisma and of `fetch` takes 85 MB, which is never given back.
  "--no-wasm-dynamic-tiering",
  "--no-wasm-tier-up",
];

export async function serve({ host, port }: { host: string; port: number }, env: Environment): Promise<void> {
  for (const flag of LESS_MEMORY) setFlagsFromString(flag);
  const stopped = once(stopSignal(), "abort");
  const home = ensureDataFolder(env);
  const ownership = await own(home);
  const server = await startServer({ home, env, ownership, host, port, pages: await openPages() });
  server.services.queue.adoptAll();

  const { problem } = server.services.pool.machine.sandbox;
  if (problem) console.error(`There is no sandbox, so runs will ask before they run any code. ${problem}`);
  if (!isLoopback(host))
    console.error("Other machines can reach this server, and it doesn't encrypt: put it behind HTTPS or a VPN.");
  console.log(`Holdpoint is ready. Its data is in ${home}\nSign in: ${server.signInLink}`);
  const reclaim = (): void => void server.services.pool.reclaim().catch(console.error);
  const reclaiming = setInterval(reclaim, RECLAIM_EVERY_MS);
  reclaim();
  await stopped;
  clearInterval(reclaiming);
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
