import type { Environment } from "../config/environment";
import type { Logger } from "../config/logger";
import type { Clones } from "../repository/clones";
import { Errands } from "../runner/errands/errands";
import { Previews } from "../runner/previews";
import { Webhook } from "../runner/webhook";
import { newId } from "../store/database";
import type { MachineSettings } from "../store/postgres/settings";
import { joinTeam, type Team } from "../store/postgres/team";
import { connectionName } from "../store/postgres/workers";
import { SharedBaseChecks } from "../team/base-checks";
import { SharedPreviews, sharePreviews } from "../team/previews";
import { startSweeping } from "../team/sweep";
import type { WorkspacePool } from "../workspace/pool";
import { closeApp, openApp, type AppParts, type Services } from "./app";

export interface TeamProcess {
  home: string;
  env: Environment;
  logger: Logger;
  parts?: AppParts;
}

/** For a team's web process, which works on no run. */
export async function openWebServices({ home, env, logger, parts }: TeamProcess): Promise<Services & { team: Team }> {
  const team = await joinTeam(home, env, { name: "holdpoint web", live: true });
  const app = await openApp({ home, env }, team, parts);
  app.clearing.start();
  const previews = new SharedPreviews(team);
  const webhook = new Webhook(team, home);
  const stopSweeping = startSweeping(team, logger);
  return {
    ...app,
    team,
    queue: null,
    errands: null,
    baseCheckService: new SharedBaseChecks(team.database),
    previews,
    webhook,
    save: (change) => team.settings.save(change),
    async close() {
      team.log.stopWaiting();
      await previews.close();
      await stopSweeping();
      await closeApp(app);
      await webhook.close();
      await team.close();
    },
  };
}

export interface RunningWorker {
  id: string;
  team: Team;
  pool: WorkspacePool;
  clones: Clones;
  errands: Errands;
  close(): Promise<void>;
}

export async function startWorker(
  { home, env, logger, parts }: TeamProcess,
  machine: MachineSettings,
): Promise<RunningWorker> {
  // This is loaded late because it imports the compiler, which a web process doesn't need.
  const { TeamWorker } = await import("../team/worker");
  const id = newId();
  const team = await joinTeam(home, env, { name: connectionName(id), address: id, machine });
  const app = await openApp({ home, env }, team, parts);
  app.clearing.start();
  const previews = new Previews(app);
  const lines = sharePreviews(team, previews);
  const worker = new TeamWorker(id, app, team, logger.child({ workerId: id }));
  await worker.start();
  const isAlive = async (other: string): Promise<boolean> =>
    (await team.database.worker.count({ where: { id: other } })) > 0;
  const errands = new Errands(app, { workerId: id, isAlive });
  return {
    id,
    team,
    pool: app.pool,
    clones: app.clones,
    errands,
    async close() {
      await Promise.all([worker.close(), errands.close(), previews.close()]);
      await lines.close();
      await closeApp(app);
      await team.close();
    },
  };
}
