import { UserFacingError } from "../../core/base/errors";
import { listSome } from "../../core/base/text";
import type { ReviewedBranch } from "../../core/model/commit";
import { describeConflicts } from "../../core/model/conflict";
import type { CommitSource } from "../../core/model/source";
import type { Candidate } from "../../core/model/verdict";
import type { EventOf } from "../../core/run/events";
import type { AgentRun, RunState } from "../../core/run/state";
import { describeBaseline } from "../../gate/baseline";
import { forgetBaseline, readBaseline } from "../../gate/baseline-cache";
import { Remote } from "../../landing/forge/remote";
import { rebaseChange } from "../../landing/rebase";
import type { Clone } from "../../repository/clone";
import { reversalOf } from "../../repository/commits";
import { askGit } from "../../repository/git";
import { getProject } from "../../store/projects";
import type { App } from "../app";
import { changeOfTree, type StoredChange } from "../changes";
import { checkingOf } from "../checking";
import type { Session } from "../session";
import { rebase } from "./conflicts";
import { tipOfTarget } from "./pull-branch";

/** Fixes the base, installs it and checks it, all before any model is paid. */
export async function prepare(app: App, session: Session, run: RunState): Promise<void> {
  if (run.agent && run.source.question) return prepareQuestion(app, session, run);
  const { store, gate, agents, baseChecks } = app;
  const { clone, signal } = session;
  const tip = await tipOfTarget(session, run);
  const base = run.change.base ?? tip;
  if (base !== tip && (run.phase === "verify" || run.phase === "commit")) {
    // Move to the target's tip now. The change must end up there anyway, and a broken base may have been fixed since.
    return rebase(session, { base, tree: await session.treeOf(base, run.change.files) }, tip);
  }
  await clone.fetch(base, signal);

  if (!run.agent && run.delivery?.pull?.existing)
    await (await Remote.of(clone, run.delivery.pull.upstream, "fetch", signal)).fetch(run.source.commit);
  const change =
    !run.agent && !run.change.base ? await changeOfCommit(session, run.source, run.task.target, base) : null;
  if (change && "type" in change) {
    await session.record([change]);
    return;
  }

  const project = await getProject(store.database, run.projectId);
  const { profile, mcpChecks } = await checkingOf(clone, base, project);
  const snapshot = { base, tree: await clone.treeOf(base), dependencies: base, profile };
  await baseChecks.finished(project, session.noteWait, signal);
  const context = { workspace: await session.borrow(), snapshot, signal, onProgress: session.announce };
  if (run.recovery.resumedSinceSetup && (await readBaseline(context))?.unfit) await forgetBaseline(context);
  const { baseline, unfit } = await gate.knowBase(context);
  if (run.task.target === project.target) baseChecks.found(project, base, baseline);
  if (unfit) throw new UserFacingError("environment", unfit);

  const survey = run.agent
    ? await agents[run.source.kind].survey(session, run, base)
    : { instructions: null, outline: "" };
  await session.record(
    [
      {
        type: "workspace.prepared",
        base,
        profile,
        mcpChecks,
        baseline: describeBaseline(baseline),
        ...survey,
      },
      ...(change ? [{ type: "files.changed" as const, changed: change.files, restored: [] }] : []),
    ],
    { blobs: change?.blobs },
  );
}

/** A question has no gate, so its base is not checked. Nothing is installed until a tool needs the workspace. */
async function prepareQuestion({ store, agents }: App, session: Session, run: AgentRun): Promise<void> {
  const { clone, signal } = session;
  const about = run.source.follows && !run.change.base ? await store.log.state(run.source.follows) : null;
  const base = run.change.base ?? about?.change.base ?? (await clone.origin.branchTip(run.task.target, signal));
  await clone.fetch(base, signal);
  const { profile } = await checkingOf(clone, base, await getProject(store.database, run.projectId));
  const survey = await agents[run.source.kind].survey(session, run, base);
  const files = [...(about?.change.files ?? [])];
  const installedFiles = [...(about?.packages.installedFiles ?? [])];
  await session.record([
    { type: "workspace.prepared", base, profile, baseline: "", ...survey },
    ...(files.length > 0 ? [{ type: "change.borrowed" as const, files, installedFiles }] : []),
  ]);
}

/** What a run with no agent would merge onto the target's tip. Or why there is nothing. */
async function changeOfCommit(
  { clone, signal }: Session,
  source: CommitSource,
  target: string,
  tip: string,
): Promise<StoredChange | EventOf<"run.failed">> {
  await clone.fetch(source.commit, signal);
  const change =
    source.kind === "undo" ? await reversalOf(clone, source.commit, source.since) : await ownWork(clone, source, tip);
  const { tree, conflicts } =
    change.base === tip ? { ...change, conflicts: [] } : await rebaseChange(clone, change, tip);
  const failed = (message: string): EventOf<"run.failed"> => ({ type: "run.failed", reason: "conflict", message });
  if (conflicts.length > 0) {
    const where = listSome([...new Set(conflicts.flatMap(({ paths }) => paths))]);
    const how = describeConflicts(conflicts, target);
    return failed(
      source.kind === "undo"
        ? `Later commits on ${target} conflict with the undo in ${where}: start a task to take the change out. ${how}`
        : source.checkout
          ? `The work conflicts with ${target} in ${where}: bring your checkout up to date, and review it again. ${how}`
          : `The branch conflicts with ${target} in ${where}: rebase it, and review it again. ${how}`,
    );
  }
  if (tree === (await clone.treeOf(tip))) {
    // Only the undo of a pull request has `since`, and a merge on the forge doesn't reach a folder by itself.
    const hint =
      source.kind === "undo" && source.since ? " If your folder is behind the forge, pull and undo again." : "";
    return failed(
      source.kind === "undo"
        ? `${target} doesn't have this change, so there is nothing to undo.${hint}`
        : `${target} already has all that ${source.checkout ? "the working tree" : source.branch} changes, so there is nothing to merge.`,
    );
  }
  return changeOfTree(clone, tip, tree);
}

async function ownWork(clone: Clone, { branch, commit }: ReviewedBranch, tip: string): Promise<Candidate> {
  const base = await askGit(clone.gitDir, ["merge-base", tip, commit]);
  if (!base)
    throw new UserFacingError("environment", `${branch} shares no history with the target: choose another branch.`);
  // Of a partial clone, only the files of commits that are asked for are here.
  await clone.fetch(base);
  return { base, tree: await clone.treeOf(commit) };
}
