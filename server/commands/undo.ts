import { refuse } from "../core/base/errors";
import { RUN_TRAILER } from "../core/run/commit-message";
import type { RunState } from "../core/run/state";
import { undoneBy } from "../core/run/undoing";
import { Remote } from "../landing/forge/remote";
import { rebaseChange } from "../landing/rebase";
import { Clone } from "../repository/clone";
import { HOLDPOINT_IDENTITY, reversalOf } from "../repository/commits";
import { git } from "../repository/git";
import { gitIdentity } from "../repository/repository";
import { unlessNoLog } from "../store/damage";
import { readMended } from "../store/garbled";
import { getProject } from "../store/projects";
import { getView, openRows } from "../store/run-queries";
import type { Store } from "../store/store";
import type { CommandContext } from "./context";
import { requirePulled } from "./delivery";
import { createRun, NewTask } from "./start";

/** Starts a run that reverts another's commit. It is gated and asks, like any change. */
export async function startUndo(app: CommandContext, runId: string, commandKey?: string): Promise<RunState> {
  const run = await app.store.log.state(runId);
  const { delivery, pull } = run;
  // A pull request may be merged while a round is still open.
  const landed = pull?.published.landed ?? run.landed;
  if (pull?.isReviewed) refuse(`Run ${run.id} only vouched for someone's pull request: revert that on the forge.`);
  if (pull && pull.state !== "merged")
    refuse(`Pull request #${pull.number} has not been merged, so there is nothing to undo. To withdraw it, close it.`);
  if (!landed) refuse(`Run ${run.id} has landed nothing, so there is nothing to undo.`);
  const undo = undoneBy(run);
  if (undo) refuse(`Run ${run.id} has been undone already. To bring its change back, undo run ${undo.runId}.`);
  if (landed.takenAlong)
    refuse(
      `Run ${run.id} landed within your own commit ${landed.commit.slice(0, 7)}, so an undo would take back your work too: revert its files by hand.`,
    );
  const project = await getProject(app.store.database, run.projectId);
  const clone = await app.clones.open(project.location);
  if (delivery?.pull) await (await Remote.of(clone, delivery.pull.upstream, "fetch")).fetch(landed.commit);
  else await clone.fetch(landed.commit);

  // A delivered change is undone on its own branch, until that has been merged.
  const destination = delivery?.extend ? project.target : run.task.target;
  const onBranch =
    delivery &&
    !pull &&
    (await clone.origin.findBranch(landed.branch)) &&
    !(await holds(clone, destination, run.id, landed.commit));
  const target = onBranch ? landed.branch : destination;

  if (!(await app.store.log.runOfCommand(commandKey))) await refuseSecondUndo(app.store, run, target);
  await requirePulled(clone, run, target);
  const title = pull
    ? `Revert pull request #${pull.number}`
    : `Revert "${await git(clone.gitDir, ["log", "-1", "--no-show-signature", "--format=%s", landed.commit])}"`;
  const review = {
    branch: landed.branch,
    commit: landed.commit,
    message: `${title}\n\nThis reverts ${pull ? pull.url : `commit ${landed.commit}`}.`,
    since: pull?.published.facts.change.base ?? undefined,
    author: app.person ?? (await gitIdentity(clone.origin.configuredIn)) ?? HOLDPOINT_IDENTITY,
  };
  const land = pull ? "pr" : delivery?.remote ? "push" : onBranch ? "branch" : undefined;
  const task = NewTask.parse({
    projectId: project.id,
    target,
    land,
    // In a team that consent is an admin's to give, so the run asks for it.
    noSandbox: run.task.noSandbox && !app.person,
    goal: title,
    done: { kind: "refactor" },
  });
  return createRun(app, task, { review, undoes: run.id }, commandKey);
}

/** One on another branch is no repeat: a delivered change may have been merged since its first undo began. */
async function refuseSecondUndo(store: Store, { id: runId, undos }: RunState, target: string): Promise<void> {
  for (const undo of undos) {
    const { pull } = (await store.log.state(undo.runId).catch(unlessNoLog)) ?? {};
    if (pull?.state === "open")
      refuse(`Pull request #${pull.number} is undoing this change already: merge or close that one.`);
  }
  for (const { id, undoes } of await readMended(store, () => openRows(store.database))) {
    if (undoes === runId && (await getView(store.database, id)).task.target === target)
      refuse(`Run ${id} is undoing this change already: approve or cancel that one.`);
  }
}

/** Whether a delivered change has reached a branch. A squashed pull request may keep its trailers, or only its lines. */
async function holds(clone: Clone, branch: string, runId: string, commit: string): Promise<boolean> {
  const tip = await clone.fetchTip(branch);
  if (await git(clone.gitDir, ["rev-list", "-1", "-F", `--grep=${RUN_TRAILER}: ${runId}`, tip])) return true;
  const { tree, conflicts } = await rebaseChange(clone, await reversalOf(clone, commit), tip);
  return conflicts.length === 0 && tree !== (await clone.treeOf(tip));
}
