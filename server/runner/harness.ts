import type { McpConnections } from "../agents/mcp/connections";
import type { Identity } from "../core/run/events";
import type { Database } from "../store/database";
import type { AppendOptions, RunLog } from "../store/log";
import type { WorkspacePool } from "../workspace/pool";
import type { BaseChecks } from "./base-checks";

/** What every worker of a process shares. */
export interface Harness {
  database: Database;
  log: RunLog;
  pool: WorkspacePool;
  baseChecks: BaseChecks;
  mcp: McpConnections;
  /** For a request in a team: who is asking. */
  person?: Identity;
}

export function byPerson({ person }: Harness, commandKey?: string): AppendOptions {
  return { actor: "person", person, commandKey };
}
