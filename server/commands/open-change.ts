import { refuse } from "../core/base/errors";
import type { RunState } from "../core/run/state";
import { Clone } from "../repository/clone";
import type { App } from "../runner/app";
import { getProject } from "../store/projects";

export interface OpenChange {
  run: RunState;
  base: string;
  clone: Clone;
}

/** What it takes to read or rewrite a run's change from outside its worker. `treeOfChange` fetches its base. */
export async function openChange({ store: { database, log }, clones }: App, runId: string): Promise<OpenChange> {
  const run = await log.state(runId);
  if (!run.change.base) refuse(`Run ${run.id} has changed no file yet.`);
  const { location } = await getProject(database, run.projectId);
  const clone = await clones.open(location);
  return { run, base: run.change.base, clone };
}
