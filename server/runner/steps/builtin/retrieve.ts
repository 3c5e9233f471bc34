import { retrieveFiles } from "../../../agents/builtin/context/opening";
import { outline } from "../../../agents/builtin/context/outline";
import { ProjectIndex } from "../../../agents/builtin/index/project-index";
import type { RunState } from "../../../core/run/state";
import type { Session } from "../../session";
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
