import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "../api/listen";
import { isLoopback, UNENCRYPTED } from "../api/origins";
import { answerProbe } from "../api/team/probes";
import { startWorker, type TeamProcess } from "../compose/team";
import { requireDatabaseUrl, serverUrl, type Environment } from "../config/environment";
import { captureConsole, openLogger } from "../config/logger";
import { ensureDataFolder } from "../config/ownership";
import { isOutage } from "../store/postgres/faults";
import type { MachineSettings } from "../store/postgres/settings";
import { safeToExit } from "../system/uninterrupted";
import { reclaimUntil, spareMemory } from "./long-running";
import { stopSignal } from "./stop-signal";

// The two kinds of process that make up a team.

/** graphile-worker waits for minutes for a database that is starting up. A later sweep frees its jobs. */
const LONGEST_STOP_MS = 15_000;

async function asTeamProcess(
  role: "web" | "worker",
  env: Environment,
  live: (self: TeamProcess, stopped: Promise<unknown>) => Promise<void>,
): Promise<void> {
  requireDatabaseUrl(env);
  const stopped = once(stopSignal(), "abort");
  const home = ensureDataFolder(env);
  const logger = openLogger(role, home, env);
  // graphile-worker doesn't wait for the query that ends a job, so an outage in that query shows up only here.
  process.on("unhandledRejection", (error) => {
    if (!isOutage(error)) throw error;
    logger.warn("The database is away");
  });
  const releaseConsole = captureConsole(logger, isOutage);
  void stopped.then(() => logger.info("Stopping"));
  const overdue = stopped
    .then(() => sleep(LONGEST_STOP_MS))
    .then(safeToExit)
    .then(() => logger.warn("Stopping without the database"));
  await Promise.race([live({ home, env, logger }, stopped), overdue]).finally(releaseConsole);
}

export function serveTeam({ host, port }: { host: string; port: number }, env: Environment): Promise<void> {
  return asTeamProcess("web", env, async (self, stopped) => {
    const [{ startTeamServer }, { openPages }] = await Promise.all([
      import("../api/team/server"),
      import("../api/pages"),
    ]);
    const server = await startTeamServer({ ...self, host, port, pages: await openPages() });
    if (!isLoopback(host) && !serverUrl(env)?.startsWith("https:")) self.logger.warn(UNENCRYPTED);
    self.logger.info({ url: server.url }, "Ready for requests");
    console.log(`Holdpoint is ready for a team. Its runs need a "holdpoint worker".\nSign in: ${server.signInLink}`);
    await stopped;
    await server.close();
  });
}

export function runWorker(
  machine: MachineSettings,
  probes: { host: string; port?: number },
  env: Environment,
): Promise<void> {
  spareMemory();
  const live = async (self: TeamProcess, stopped: Promise<unknown>): Promise<void> => {
    const listener = probes.port === undefined ? null : await listen(probes.host, probes.port);
    const worker = await startWorker(self, machine);
    worker.errands.start();
    listener?.serve(async (request, response) => {
      if (!(await answerProbe(worker.team, request, response))) response.writeHead(404).end();
    });
    if (listener) self.logger.info({ url: listener.url }, "Answering probes");
    const { problem } = worker.pool.machine.sandbox;
    if (problem) self.logger.warn(`There is no sandbox, so runs will ask before they run any code. ${problem}`);
    await reclaimUntil(stopped, worker.pool);
    listener?.close();
    await worker.close();
  };
  return asTeamProcess("worker", env, live);
}
