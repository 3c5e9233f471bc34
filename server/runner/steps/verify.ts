import { runGate } from "../../gate/gate";
import type { RunState } from "../../run/state";
import { blobId } from "../../store/blobs";
import type { Session } from "../session";
import { unapprovedPackages } from "./dependencies";
import { captureEvents } from "./run-tool";

export async function verify(session: Session, run: RunState): Promise<void> {
  const snapshot = await session.snapshot(run);
  if (!run.review) {
    // File tools record whatever they write. Only git can say which of those files it ignores.
    const capture = await session.capture(run, await session.open(snapshot), "unknown");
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

  await session.record([{ type: "gate.started", base: snapshot.base, tree: snapshot.tree }]);
  const { verdict, failure, feedback, outputs, typeErrors } = await runGate({
    workspace: await session.borrow(),
    snapshot,
    done: run.review ? null : run.task.done,
    protect: run.task.protect,
    plannedFiles: run.plan?.files ?? null,
    signal: session.signal,
    onProgress: session.announce,
  });
  const raw = outputs.map(({ name, text }) => ({ name, bytes: Buffer.from(text) }));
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
