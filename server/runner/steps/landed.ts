import type { EventOf } from "../../core/run/events";
import type { RunState } from "../../core/run/state";
import type { Session } from "../session";

export async function recordLanded(
  session: Session,
  run: RunState,
  { commit, branch, delivered, takenAlong, checkout }: Omit<EventOf<"merge.finished">, "type">,
): Promise<void> {
  const landed = { commit, branch, delivered: delivered ?? null, takenAlong: takenAlong ?? false };
  // This comes first, since after a crash only a merge that has not finished is taken up again.
  await session.services?.tellOfUndo({ ...run, landed });
  await session.record([{ type: "merge.finished", commit, branch, delivered, takenAlong, checkout }]);
}
