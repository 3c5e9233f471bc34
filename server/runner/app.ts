import type { McpConnections } from "../agents/mcp/connections";
import type { Config } from "../config/config";
import type { Gate } from "../gate/gate";
import type { Clones } from "../repository/clones";
import type { Store } from "../store/store";
import type { Clock } from "../system/clock";
import type { WorkspacePool } from "../workspace/pool";
import type { BaseChecks } from "./base-checks";

/** All that commands and runs work with. `compose/` builds one for each process, and it is handed down from there. */
export interface App {
  config: Config;
  store: Store;
  clones: Clones;
  pool: WorkspacePool;
  gate: Gate;
  clock: Clock;
  mcp: McpConnections;
  baseChecks: BaseChecks;
}
