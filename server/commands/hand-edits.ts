import { refuse } from "../core/base/errors";
import type { FileChange } from "../core/model/change";
import { commitOf } from "../core/model/source";
import { commitText, proposedMessage } from "../core/run/commit-message";
import { openCheckpoint } from "../core/run/decisions";
import type { RunState } from "../core/run/state";
import { replaceChange } from "../core/run/steering";
import { createBranch } from "../landing/land";
import { commitAsUser } from "../landing/user-commit";
import { withoutHunk } from "../landing/without-hunk";
import { askGit } from "../repository/git";
import { changeOfTree, treeOfChange } from "../runner/changes";
import { requireStorable, type Past } from "../runner/storable";
import { byPerson, type CommandContext } from "./context";
import { openChange } from "./open-change";

// A person's own edits to a run's change. Like the agent's, they reach the target only through the gate.

function pastOf({ store: { log } }: CommandContext, runId: string): Past {
  return { readEvents: () => log.read(runId), readBlobs: (ids) => log.readBlobs(ids) };
}

export async function dropFromChange(
  app: CommandContext,
  { runId, checkpointId, path, hunk }: { runId: string; checkpointId: string; path: string; hunk?: number },
): Promise<RunState> {
  const { run, base, clone } = await openChange(app, runId);
  if (openCheckpoint(run, checkpointId).kind !== "merge") refuse("Files can be dropped only at a merge checkpoint.");
  if (!run.change.files.some((file) => file.path === path)) refuse(`${path} is no part of this change.`);

  const treeOf = (files: readonly FileChange[]): Promise<string> => treeOfChange(app.store.log, clone, base, files);
  const trimmed =
    hunk === undefined
      ? { tree: await treeOf(run.change.files.filter((file) => file.path !== path)), what: `the change to ${path}` }
      : await withoutHunk(clone, { base, tree: await treeOf(run.change.files) }, path, hunk);
  const { files, blobs } = await changeOfTree(clone, base, trimmed.tree);
  if (files.length === 0) refuse("Nothing would be left of the change: reject it instead.");
  await requireStorable(pastOf(app, runId), clone, run, { base, tree: trimmed.tree });

  const reason = `A reviewer dropped ${trimmed.what}.`;
  const told = `${reason} Do the task without bringing it back.`;
  return app.store.log.append(
    runId,
    (latest) => {
      openCheckpoint(latest, checkpointId);
      return replaceChange(latest, { by: "drop", files, told, reason });
    },
    { ...byPerson(app), blobs },
  );
}

/** Puts the change on a new branch of the user's repository. No checkout and no other branch is touched. */
export async function takeOver(app: CommandContext, runId: string): Promise<RunState> {
  const { run, base, clone } = await openChange(app, runId);
  if (run.change.files.length === 0) refuse(`Run ${run.id} has changed no file yet.`);
  const taken = await clone.origin.branches();
  let branch = `holdpoint-${run.id}`;
  for (let number = 2; taken.includes(branch); number++) branch = `holdpoint-${run.id}-${number}`;

  const tree = await treeOfChange(app.store.log, clone, base, run.change.files);
  await requireStorable(pastOf(app, runId), clone, run, { base, tree });
  const wanted = {
    base,
    tree,
    message: `${commitText(proposedMessage(run))}\n`,
    author: commitOf(run.source)?.author ?? run.author,
  };
  const { commit } = await commitAsUser(clone, wanted, { env: app.config.env });
  await createBranch(clone, branch, commit);
  return app.store.log.append(runId, () => [{ type: "branch.created", branch, commit }], byPerson(app));
}

/** Makes what is committed on the branch that was taken over the run's change, and gates it. */
export async function handBack(app: CommandContext, runId: string): Promise<RunState> {
  const { run, base: ownBase, clone } = await openChange(app, runId);
  const { task } = run;
  const { branch } = run.review;
  if (!branch) refuse(`Run ${run.id} has no branch to hand back: take it over first.`);
  const tips = [await clone.fetchTip(branch), await clone.fetchTip(task.target)] as const;
  // The person may have rebased the branch, or merged the target into it.
  // A pull request's base may be a commit of the forge's that the target here has yet to pull.
  const known = run.pull ? [ownBase] : [];
  const base = await askGit(clone.gitDir, ["merge-base", ...tips, ...known]);
  if (!base) refuse(`${branch} shares no history with ${task.target}: rebase it, and hand it back again.`);
  await clone.fetch(base);
  const { files, blobs } = await changeOfTree(clone, base, await clone.treeOf(tips[0]));
  if (files.length === 0) refuse(`${branch} changes nothing that ${task.target} lacks: commit your work there first.`);

  const told = "A person has worked on your change. Keep their edits.";
  const reason = `A person handed back ${branch}.`;
  return app.store.log.append(
    runId,
    (latest) => replaceChange(latest, { by: "hand_back", files, base, told, reason }),
    {
      ...byPerson(app),
      blobs,
    },
  );
}
