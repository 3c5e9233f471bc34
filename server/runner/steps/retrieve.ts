import { retrieveFiles } from "../../agent/context/opening";
import { outline } from "../../agent/context/outline";
import { ProjectIndex } from "../../agent/index/project-index";
import type { RunState } from "../../run/state";
import type { Session } from "../session";
import { sourcesFor } from "./converse";

/** What the agent is shown of the base before it plans. */
export async function outlineOfBase({ clone }: Session, { review, task }: RunState, base: string): Promise<string> {
  if (review) return "";
  const query = task.done.kind === "expect" ? `${task.goal}\n${task.done.text}` : task.goal;
  return outline(await ProjectIndex.of(clone, base), query);
}

export async function retrieve(session: Session, run: RunState): Promise<void> {
  const files = await retrieveFiles(run, await sourcesFor(session, run, "generate"));
  await session.record([{ type: "context.retrieved", files }]);
}
