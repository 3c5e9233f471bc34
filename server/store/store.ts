import type { Database } from "./database";
import type { RunLog } from "./log";

/** The log is the truth. The database also holds projects, and what is projected from the log. */
export interface Store {
  database: Database;
  log: RunLog;
}
