import { hasEnded } from "./run/state";
import { BaseChecks } from "./runner/base-checks";
import { McpConnections } from "./runner/mcp/connections";
import { Queue } from "./runner/queue";
import type { Harness } from "./runner/harness";
import { Webhook } from "./runner/webhook";
import { Sandbox } from "./sandbox/sandbox";
import type { Environment } from "./settings/environment";
import { ownSecrets } from "./settings/secrets";
import { readSettings } from "./settings/stored-settings";
import { openDatabase } from "./store/database";
import { RunLog } from "./store/log";
import { WorkspacePool } from "./workspace/pool";

/** What the doors use. */
export interface Services extends Harness {
  home: string;
  env: Environment;
  queue: Queue;
  webhook: Webhook;
  close(): Promise<void>;
}

/** For the process that owns the data folder. No run is worked on until the queue adopts it. */
export async function openServices(home: string, env: Environment): Promise<Services> {
  readSettings(home); // A damaged file is reported now, and not when a run needs it.
  const [database, sandbox] = await Promise.all([openDatabase(home), Sandbox.detect(home, env)]);
  const pool = new WorkspacePool({ home, env, sandbox });
  const log = new RunLog(database, () => ownSecrets(home, env));
  const mcp = new McpConnections({ home, env });
  log.signals.on("appended", ({ id, status }) => hasEnded(status) && void mcp.release(id));
  const harness = { database, log, pool, mcp, baseChecks: new BaseChecks(pool) };
  await log.refreshProjections();
  const queue = new Queue(harness);
  const webhook = new Webhook(harness, home);
  return {
    ...harness,
    home,
    env,
    queue,
    webhook,
    async close() {
      await queue.close();
      await harness.baseChecks.close();
      await webhook.close();
      await mcp.close();
      harness.pool.close();
      await database.$disconnect();
    },
  };
}
