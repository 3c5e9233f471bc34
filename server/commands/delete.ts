import { refuse } from "../core/base/errors";
import { firstLine, listSome } from "../core/base/text";
import { cancelRun } from "../core/run/decisions";
import { hasEnded, type RunState } from "../core/run/state";
import type { DeletionPlan } from "../core/views/deletion";
import { unlessNoLog } from "../store/damage";
import { followersOf, removeProject, removeRun } from "../store/deletions";
import { readMended } from "../store/garbled";
import { getProject } from "../store/projects";
import { describeDeletion, getView, openIds } from "../store/run-queries";
import type { CommandContext } from "./context";

export interface Deleted {
  /** Why some of its files are still in this machine's data folder, or null. They go as soon as they can. */
  pending: string | null;
}

export async function planDeletion({ store: { database } }: CommandContext, runId: string): Promise<DeletionPlan> {
  const { id, projectId, goal, status, stop, merged, pull } = await getView(database, runId);
  const followers = await followersOf(database, projectId, id);
  const followUps = [];
  for (const follower of followers.filter(({ isQuestion }) => !isQuestion))
    followUps.push({ id: follower.id, title: firstLine((await getView(database, follower.id)).goal) });
  const questions = followers.filter(({ isQuestion }) => isQuestion).map((question) => question.id);
  return {
    id,
    title: firstLine(goal),
    isOpen: !hasEnded(status) && stop?.reason !== "pull_request",
    hasLanded: pull ? pull.state === "merged" : merged !== null,
    openPull: pull?.state === "open" ? pull.number : undefined,
    questions,
    followUps,
  };
}

/** Deleting what has been deleted only finishes the job. */
export async function deleteRun(app: CommandContext, runId: string, agreed: readonly string[]): Promise<Deleted> {
  return deleteOnce(app, runId, async () => {
    const { questions, followUps } = await readMended(app.store, () => planDeletion(app, runId));
    const others = followUps.map(({ id }) => id);
    const unnamed = others.filter((id) => !agreed.includes(id));
    if (unnamed.length > 0)
      refuse(
        `Run ${runId} has been followed up by ${listSome(unnamed)}, with a copy of its conversation: delete that too.`,
      );
    await endRuns(app, [runId, ...questions, ...others]);
    await app.store.log.delete((transaction) => removeRun(transaction, runId, [...questions, ...others], app.person));
  });
}

export async function deleteProject(app: CommandContext, projectId: string): Promise<Deleted> {
  const { database, log } = app.store;
  return deleteOnce(app, projectId, async () => {
    await getProject(database, projectId);
    await endRuns(app, await openIds(database, projectId));
    await log.delete((transaction) => removeProject(transaction, projectId, app.person));
  });
}

async function deleteOnce(app: CommandContext, id: string, remove: () => Promise<void>): Promise<Deleted> {
  await remove().catch(async (error: unknown) => {
    if (!(await describeDeletion(app.store.database, id))) throw error;
  });
  return { pending: await app.clearing.clear() };
}

/** Cancelling stops a run's worker, on whichever machine. If one of the runs can't be stopped, none is. */
async function endRuns({ store: { log }, person }: CommandContext, runIds: readonly string[]): Promise<void> {
  const end = (run: RunState): ReturnType<typeof cancelRun> => {
    if (hasEnded(run.status)) return [];
    if (run.landing && run.status !== "blocked")
      refuse(`Run ${run.id} has begun its merge: let that end, and delete again.`);
    return cancelRun(run);
  };
  for (const id of runIds) await log.state(id).then(end, unlessNoLog);
  for (const id of runIds) await log.append(id, end, { actor: "person", person }).catch(unlessNoLog);
}
