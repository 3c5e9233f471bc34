import { refuse, UserFacingError } from "../core/base/errors";
import { checkAgain } from "../core/run/checking";
import { openCheckpoint } from "../core/run/decisions";
import type { RunState } from "../core/run/state";
import type { Clone } from "../repository/clone";
import { branchNews } from "../repository/reviewed-branch";
import { checkoutNews } from "../repository/reviewed-checkout";
import { whyOutdated } from "../runner/checking";
import { getProject, type Project } from "../store/projects";
import { byPerson, type CommandContext } from "./context";

export function whyWaitingVerdictIsOld(app: CommandContext, run: RunState): Promise<string | null> {
  return whileWaiting(app, run, (clone, project) => whyOutdated(app, clone, run, project));
}

export async function newsOfWaitingBranch(app: CommandContext, run: RunState): Promise<string | null> {
  const { source } = run;
  if (source.kind !== "branch") return null;
  return whileWaiting(app, run, (clone) => (source.checkout ? checkoutNews(clone, source) : branchNews(clone, source)));
}

async function whileWaiting(
  app: CommandContext,
  run: RunState,
  look: (clone: Clone, project: Project) => Promise<string | null>,
): Promise<string | null> {
  if (run.checkpoint?.kind !== "merge") return null;
  const project = await getProject(app.store.database, run.projectId);
  try {
    return await look(await app.clones.open(project.location), project);
  } catch (error) {
    // A run can be looked at while its repository is away. The worker asks again before anything lands.
    if (error instanceof UserFacingError) return null;
    throw error;
  }
}

/** For a person who wants the new verdict before they approve. Approving first has the change gated again too. */
export async function checkAgainNow(app: CommandContext, runId: string, commandKey?: string): Promise<RunState> {
  const run = await app.store.log.state(runId);
  const why = await whyWaitingVerdictIsOld(app, run);
  return app.store.log.append(
    runId,
    (latest) => {
      if (!why || !run.checkpoint) refuse(`Run ${runId} waits with no verdict that is out of date: look at it again.`);
      openCheckpoint(latest, run.checkpoint.id);
      return checkAgain(why);
    },
    byPerson(app, commandKey),
  );
}
