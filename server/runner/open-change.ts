import { Clone } from "../project/clone";
import { refuse } from "../run/errors";
import type { RunState } from "../run/state";
import { getProject } from "../store/projects";
import type { Harness } from "./harness";

/** What it takes to read or rewrite a run's change from outside its worker. `treeOfChange` fetches its base. */
export async function openChange(
  { database, log, pool }: Harness,
  runId: string,
): Promise<{ run: RunState; base: string; clone: Clone }> {
  const run = await log.state(runId);
  if (!run.base) refuse(`Run ${run.id} has changed no file yet.`);
  const { location } = await getProject(database, run.projectId);
  const clone = await Clone.open(pool.machine.home, location, pool.machine.env);
  return { run, base: run.base, clone };
}
