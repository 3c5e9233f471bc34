import { ownSecrets, withoutSecrets } from "../../config/secrets";
import { deltaBetween } from "../../core/model/change";
import { isAcp, type RunState } from "../../core/run/state";
import { isTestFile } from "../../findings/test-files";
import type { OutsideCheck } from "../../gate/checks/outside";
import { formatChange } from "../../gate/format";
import { blobId } from "../../store/blobs";
import { changeOfTree } from "../changes";
import type { Session } from "../session";
import { requireStorable } from "../storable";
import { unapprovedPackages } from "./dependencies";
import { captureEvents } from "./tool-events";

export async function verify(session: Session, run: RunState, outside: readonly OutsideCheck[]): Promise<void> {
  // The checks need the memory that a development server holds.
  session.viewer.close();
  await requireStorable(session.journal, session.clone, run, await session.snapshot(run));
  if (run.agent) {
    // File tools record whatever they write. Only git can say which of those files it ignores.
    const capture = await session.capture(run, await session.open(await session.snapshot(run)), "unknown");
    if (capture.events.length > 0) {
      await session.record(captureEvents(capture), { blobs: capture.blobs });
      return;
    }
  }
  const subject = await unapprovedPackages(session, run);
  if (subject) {
    await session.record([{ type: "checkpoint.opened", subject }]);
    return;
  }

  await judge(session, await formatted(session, run), outside);
}

/** A reviewed branch merges as its author left it, and an approved change as it was approved. */
export async function formatted(session: Session, run: RunState): Promise<RunState> {
  const snapshot = await session.snapshot(run);
  if (!snapshot.profile.format || !run.agent || run.review.approval || run.change.files.length === 0) return run;
  const { clone, signal, announce: onProgress } = session;
  const { files, problem } = await formatChange({ workspace: await session.borrow(), snapshot, signal, onProgress });
  const event = { type: "files.formatted" as const, paths: [...files.keys()], problem };
  if (files.size === 0) return problem ? session.record([event]) : run;
  const change = await changeOfTree(clone, snapshot.base, await clone.writeTree(snapshot.tree, files));
  return session.record([event, { type: "files.changed", ...deltaBetween(run.change.files, change.files) }], {
    blobs: change.blobs,
  });
}

export async function judge(session: Session, run: RunState, outside: readonly OutsideCheck[]): Promise<void> {
  const snapshot = await session.snapshot(run);
  await session.record([{ type: "gate.started", base: snapshot.base, tree: snapshot.tree }]);
  const request = {
    workspace: await session.borrow(),
    snapshot,
    done: run.agent && run.task.done,
    outside,
    protect: run.task.protect,
    plannedFiles: plannedFiles(run),
    signal: session.signal,
    onProgress: session.announce,
  };
  const { verdict, failure, feedback, outputs, typeErrors } = await session.app.gate.judge(request);
  request.workspace.checkout.requireWhole();
  const { home, env } = session.app.config;
  const raw = withoutSecrets(outputs, ownSecrets(home, env)).map(({ name, text }) => ({
    name,
    bytes: Buffer.from(text),
  }));
  await session.record(
    [
      {
        type: "gate.finished",
        verdict,
        failure,
        feedback,
        fixedErrors: typeErrors.fixed,
        preexistingErrors: typeErrors.preexisting,
        outputs: raw.map(({ name, bytes }) => ({ name, blob: blobId(bytes) })),
      },
    ],
    { blobs: raw.map(({ bytes }) => bytes) },
  );
}

function plannedFiles(run: RunState): string[] | null {
  const { plan, evidenceSent } = run.work;
  // An outside agent's plan may be words alone. What a pull request's reviewers ask for was in no plan.
  if (!plan || run.pull || (isAcp(run) && plan.files.length === 0)) return null;
  // The project's policy asked for tests after the plan was made, and a finding would keep the change from merging by itself.
  const asked = evidenceSent ? run.change.files.map(({ path }) => path).filter(isTestFile) : [];
  return [...plan.files, ...asked];
}
