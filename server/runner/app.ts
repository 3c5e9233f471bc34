import type { McpConnections } from "../agents/mcp/connections";
import type { Forges } from "../landing/forge/forges";
import type { Clones } from "../repository/clones";
import type { Clearing } from "../storage/clearing";
import type { Store } from "../store/store";
import type { Agents } from "./agent";
import type { BaseChecks } from "./base-checks";
import type { SessionParts } from "./session";

/** All that commands and runs work with. `compose/` builds one for each process, and it is handed down from there. */
export interface App extends SessionParts {
  store: Store;
  clones: Clones;
  forges: Forges;
  agents: Agents;
  mcp: McpConnections;
  baseChecks: BaseChecks;
  clearing: Clearing;
}
