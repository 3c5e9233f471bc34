import { outline } from "../../agent/context/outline";
import { workingSet } from "../../agent/context/working-set";
import type { RunState } from "../../run/state";
import type { Session } from "../session";

/** What the agent is shown of the base before it plans. */
export async function outlineOfBase({ clone }: Session, run: RunState, base: string): Promise<string> {
  return outline([...(await clone.listFiles(base)).keys()], run.task.goal);
}

export async function retrieve(session: Session, run: RunState): Promise<void> {
  const snapshot = await session.snapshot(run);
  const { files } = await session.open(snapshot);
  const paths = [...(await session.clone.listFiles(snapshot.tree)).keys()];
  await session.record([{ type: "context.retrieved", files: workingSet(files, run.plan?.files ?? [], paths) }]);
}
