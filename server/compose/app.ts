import { McpConnections } from "../agents/mcp/connections";
import { PastStates } from "../commands/past-states";
import type { Config } from "../config/config";
import type { SavedChange } from "../config/stored-settings";
import { hasEnded } from "../core/run/state";
import { createGate } from "../gate/gate";
import { Clones } from "../repository/clones";
import { AGENTS } from "../runner/agent";
import type { App } from "../runner/app";
import { BaseChecks, type BaseCheckService } from "../runner/base-checks";
import type { Errands } from "../runner/errands/errands";
import type { PreviewService } from "../runner/previews";
import type { Queue } from "../runner/queue";
import type { Webhook } from "../runner/webhook";
import { removeScratchOfEndedRuns } from "../runner/scratch";
import { Sandbox } from "../sandbox/sandbox";
import { Clearing } from "../storage/clearing";
import type { Team } from "../store/postgres/team";
import type { Store } from "../store/store";
import { systemClock } from "../system/clock";
import { WorkspacePool } from "../workspace/pool";

/** What a caller may put in place of the usual part. */
export type AppParts = Partial<Pick<App, "gate" | "clock" | "agents">>;

export async function openApp(
  config: Config,
  store: Store,
  parts: AppParts = {},
): Promise<App & Pick<Services, "past">> {
  const { gate = createGate(config), clock = systemClock, agents = AGENTS } = parts;
  const clones = new Clones(config);
  const pool = new WorkspacePool({ ...config, sandbox: await Sandbox.detect(config.home, config.env) });
  const mcp = new McpConnections(config);
  store.log.signals.on("appended", ({ runId, status }) => {
    if (hasEnded(status)) void mcp.release(runId);
  });
  removeScratchOfEndedRuns(store.log, pool);
  const baseChecks = new BaseChecks({ clones, pool, gate, clock });
  const clearing = new Clearing(store, { clones, pool });
  const past = new PastStates(store.log);
  return { config, store, clones, pool, gate, agents, clock, mcp, baseChecks, clearing, past };
}

export async function closeApp({ baseChecks, clearing, mcp, past, pool }: App & Pick<Services, "past">): Promise<void> {
  await past.close();
  await baseChecks.close();
  await clearing.close();
  await mcp.close();
  pool.close();
}

/** The App, with what only a process that answers requests has. */
export interface Services extends App {
  /** One or the other: a team's runs go to its workers, and one person's are worked on in this process. */
  team: Team | null;
  queue: Queue | null;
  /** Where there is a queue. They are done only once they have been started. */
  errands: Errands | null;
  baseCheckService: BaseCheckService;
  previews: PreviewService;
  webhook: Webhook;
  past: PastStates;
  save(change: SavedChange): Promise<void> | void;
  close(): Promise<void>;
}
