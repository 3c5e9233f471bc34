import { outline } from "../../agent/context/outline";
import { workingSet } from "../../agent/context/working-set";
import { prepareBaseline } from "../../gate/baseline";
import { rebaseChange } from "../../project/commits";
import { askGit } from "../../project/git";
import { resolveProfile } from "../../project/profile/resolve";
import { branchTip } from "../../project/repository";
import { UserFacingError } from "../../run/errors";
import type { ReviewedBranch } from "../../run/events";
import type { RunState } from "../../run/state";
import { listSome } from "../../run/text";
import { getProject } from "../../store/projects";
import { changeOfTree, treeOfChange } from "../changes";
import type { Session } from "../session";
import { rebase } from "./merge";

/** Fixes the base, installs it and checks it, all before any model is paid. */
export async function prepare(session: Session, run: RunState): Promise<void> {
  const { clone, signal } = session;
  const tip = await branchTip(clone.repository, run.task.target);
  const base = run.base ?? tip;
  if (base !== tip && (run.phase === "verify" || run.phase === "commit")) {
    // It would have to move there anyway, and a base that can't be set up may have been mended since.
    return rebase(session, { base, tree: await treeOfChange(session.harness.database, clone, base, run.files) }, tip);
  }
  await clone.fetch(base);

  const reviewed = run.review && !run.base ? await reviewedChange(session, run.review, base) : null;
  if (reviewed?.conflicts.length) {
    const message = `The branch conflicts with ${run.task.target} in ${listSome(reviewed.conflicts)}: rebase it, and review it again.`;
    await session.record([{ type: "run.failed", reason: "conflict", message }]);
    return;
  }
  const change = reviewed && (await changeOfTree(clone, base, reviewed.tree));

  const project = await getProject(session.harness.database, run.projectId);
  const profile = await resolveProfile(clone, base, project.settings.profile);
  const snapshot = { base, tree: await clone.treeOf(base), dependencies: base, profile };
  const { summary } = await prepareBaseline({
    workspace: await session.borrow(),
    snapshot,
    signal,
    onProgress: session.announce,
  });

  const instructions = await clone.readFile(base, "AGENTS.md");
  await session.record(
    [
      {
        type: "workspace.prepared",
        base,
        profile,
        baseline: summary,
        instructions: instructions && new TextDecoder().decode(instructions),
        outline: outline([...(await clone.listFiles(base)).keys()], run.task.goal),
      },
      ...(change ? [{ type: "files.changed" as const, changed: change.files, restored: [] }] : []),
    ],
    { blobs: change?.blobs },
  );
}

/** The branch's work as it would be on the target's tip, since that is what would be merged. */
async function reviewedChange(
  { clone }: Session,
  review: ReviewedBranch,
  tip: string,
): Promise<{ tree: string; conflicts: string[] }> {
  await clone.fetch(review.commit);
  const forkPoint = await askGit(clone.gitDir, ["merge-base", tip, review.commit]);
  if (!forkPoint)
    throw new UserFacingError(
      "environment",
      `${review.branch} shares no history with the target: choose another branch.`,
    );
  const tree = await clone.treeOf(review.commit);
  return forkPoint === tip ? { tree, conflicts: [] } : rebaseChange(clone, { base: forkPoint, tree }, tip);
}

export async function retrieve(session: Session, run: RunState): Promise<void> {
  const snapshot = await session.snapshot(run);
  const { files } = await session.open(snapshot);
  const paths = [...(await session.clone.listFiles(snapshot.tree)).keys()];
  await session.record([{ type: "context.retrieved", files: workingSet(files, run.plan?.files ?? [], paths) }]);
}
