import { UserFacingError } from "../../core/base/errors";
import type { RunState } from "../../core/run/state";
import { summarize } from "../../gate/baseline";
import { forgetBaseline, readBaseline } from "../../gate/baseline-cache";
import { getProject } from "../../store/projects";
import type { App } from "../app";
import { checkingOf } from "../checking";
import type { Session } from "../session";
import { outlineOfBase } from "./builtin/retrieve";
import { rebase } from "./conflicts";
import { reviewedChange } from "./reviewed-change";

/** Fixes the base, installs it and checks it, all before any model is paid. */
export async function prepare({ store, gate, baseChecks }: App, session: Session, run: RunState): Promise<void> {
  const { clone, signal } = session;
  const tip = await clone.origin.branchTip(run.task.target, signal);
  const base = run.base ?? tip;
  if (base !== tip && (run.phase === "verify" || run.phase === "commit")) {
    // It would have to move there anyway, and a base that can't be set up may have been mended since.
    return rebase(session, { base, tree: await session.treeOf(base, run.files) }, tip);
  }
  await clone.fetch(base, signal);

  const change = run.review && !run.base ? await reviewedChange(session, run, run.review, base) : null;
  if (change && "type" in change) {
    await session.record([change]);
    return;
  }

  const project = await getProject(store.database, run.projectId);
  const { profile, mcpChecks } = await checkingOf(clone, base, project);
  const snapshot = { base, tree: await clone.treeOf(base), dependencies: base, profile };
  const watching = { signal, onProgress: session.announce, onWait: session.noteWait };
  await baseChecks.finished(project, watching);
  const context = { workspace: await session.borrow(), snapshot, ...watching };
  if (run.resumedSinceSetup && (await readBaseline(context))?.unfit) await forgetBaseline(context);
  const { baseline, unfit } = await gate.knowBase(context);
  if (run.task.target === project.target) baseChecks.found(project, base, baseline);
  if (unfit) throw new UserFacingError("environment", unfit);

  const instructions = await clone.readFile(base, "AGENTS.md");
  await session.record(
    [
      {
        type: "workspace.prepared",
        base,
        profile,
        mcpChecks,
        baseline: summarize(baseline),
        instructions: instructions && new TextDecoder().decode(instructions),
        outline: await outlineOfBase(session, run, base),
      },
      ...(change ? [{ type: "files.changed" as const, changed: change.files, restored: [] }] : []),
    ],
    { blobs: change?.blobs },
  );
}
