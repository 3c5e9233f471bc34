import { McpConnections } from "../agents/mcp/connections";
import { PastStates } from "../commands/past-states";
import type { Config } from "../config/config";
import type { SavedChange } from "../config/stored-settings";
import { hasEnded } from "../core/run/state";
import { createGate } from "../gate/gate";
import { Forges } from "../landing/forge/forges";
import { Clones } from "../repository/clones";
import { AGENTS } from "../runner/agent";
import type { App } from "../runner/app";
import { BaseChecks, type BaseCheckService } from "../runner/base-checks";
import type { Errands } from "../runner/errands/errands";
import type { PreviewService } from "../runner/previews";
import { PullWatcher } from "../runner/pulls/watcher";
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
): Promise<App & Pick<Services, "past" | "pulls">> {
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
  const forges = new Forges(config, clock);
  const app = { config, store, clones, forges, pool, gate, agents, clock, mcp, baseChecks, clearing };
  return { ...app, past, pulls: new PullWatcher(app) };
}

export async function closeApp({
  baseChecks,
  clearing,
  forges,
  mcp,
  past,
  pool,
  pulls,
}: App & Pick<Services, "past" | "pulls">): Promise<void> {
  const watched = pulls.close();
  forges.close();
  await watched;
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
  /** It follows pull requests only once it has been started. */
  pulls: PullWatcher;
  save(change: SavedChange): Promise<void> | void;
  close(): Promise<void>;
}
