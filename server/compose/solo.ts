import { McpConnections } from "../agents/mcp/connections";
import type { Environment } from "../config/environment";
import { ownSecrets } from "../config/secrets";
import { readSettings, saveToFiles, type SavedChange } from "../config/stored-settings";
import { hasEnded } from "../core/run/state";
import { BaseChecks, type BaseCheckDesk } from "../runner/base-checks";
import type { Harness } from "../runner/harness";
import { Queue } from "../runner/queue";
import { Webhook } from "../runner/webhook";
import { Sandbox } from "../sandbox/sandbox";
import { openDatabase } from "../store/database";
import { RunLog } from "../store/log";
import type { Team } from "../store/postgres/team";
import { WorkspacePool } from "../workspace/pool";

/** What the doors use. */
export interface Services extends Harness {
  home: string;
  env: Environment;
  /** One or the other: a team's runs go to its workers, and one person's are worked on in this process. */
  team: Team | null;
  queue: Queue | null;
  baseCheckDesk: BaseCheckDesk;
  webhook: Webhook;
  save(change: SavedChange): Promise<void> | void;
  close(): Promise<void>;
}

export async function openHarness(
  home: string,
  env: Environment,
  { database, log }: Pick<Harness, "database" | "log">,
): Promise<Harness> {
  const pool = new WorkspacePool({ home, env, sandbox: await Sandbox.detect(home, env) });
  const mcp = new McpConnections({ home, env });
  log.signals.on("appended", ({ runId, status }) => hasEnded(status) && void mcp.release(runId));
  return { database, log, pool, mcp, baseChecks: new BaseChecks(pool) };
}

export async function closeHarness({ baseChecks, mcp, pool }: Harness): Promise<void> {
  await baseChecks.close();
  await mcp.close();
  pool.close();
}

/** For the process that owns the data folder. No run is worked on until the queue adopts it. */
export async function openServices(home: string, env: Environment): Promise<Services & { queue: Queue }> {
  readSettings(home); // A damaged file is reported now, and not when a run needs it.
  const database = await openDatabase(home);
  const log = new RunLog(database, () => ownSecrets(home, env));
  const [harness] = await Promise.all([openHarness(home, env, { database, log }), log.refreshProjections()]);
  const queue = new Queue(harness);
  const webhook = new Webhook(harness, home);
  return {
    ...harness,
    home,
    env,
    team: null,
    queue,
    baseCheckDesk: harness.baseChecks,
    webhook,
    save(change) {
      saveToFiles(home, change);
      queue.fill();
    },
    async close() {
      await queue.close();
      await closeHarness(harness);
      await webhook.close();
      await database.$disconnect();
    },
  };
}
