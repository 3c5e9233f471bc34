import type { Environment } from "../config/environment";
import type { Logger } from "../config/logger";
import { Webhook } from "../runner/webhook";
import { newId } from "../store/database";
import type { MachineSettings } from "../store/postgres/settings";
import { joinTeam, type Team } from "../store/postgres/team";
import { connectionName } from "../store/postgres/workers";
import { SharedBaseChecks } from "../team/base-checks";
import { startSweeping } from "../team/sweep";
import type { WorkspacePool } from "../workspace/pool";
import { closeHarness, openHarness, type Services } from "./solo";

export interface TeamProcess {
  home: string;
  env: Environment;
  logger: Logger;
}

/** For a team's web process, which works on no run. */
export async function openWebServices({ home, env, logger }: TeamProcess): Promise<Services & { team: Team }> {
  const team = await joinTeam(home, env, { name: "holdpoint web", live: true });
  const harness = await openHarness(home, env, team);
  const webhook = new Webhook(harness, home);
  const stopSweeping = startSweeping(team, logger);
  return {
    ...harness,
    home,
    env,
    team,
    queue: null,
    baseCheckDesk: new SharedBaseChecks(team.database),
    webhook,
    save: (change) => team.settings.save(change),
    async close() {
      team.log.stopWaiting();
      await stopSweeping();
      await closeHarness(harness);
      await webhook.close();
      await team.close();
    },
  };
}

export interface RunningWorker {
  id: string;
  team: Team;
  pool: WorkspacePool;
  close(): Promise<void>;
}

export async function startWorker(
  { home, env, logger }: TeamProcess,
  machine: MachineSettings,
): Promise<RunningWorker> {
  // It brings in the compiler, which a web process can do without.
  const { TeamWorker } = await import("../team/team-worker");
  const id = newId();
  const team = await joinTeam(home, env, { name: connectionName(id), machine });
  const harness = await openHarness(home, env, team);
  const worker = new TeamWorker(id, harness, team, logger.child({ workerId: id }));
  await worker.start();
  return {
    id,
    team,
    pool: harness.pool,
    async close() {
      await worker.close();
      await closeHarness(harness);
      await team.close();
    },
  };
}
