import { retrieveFiles } from "../../../agents/builtin/context/opening";
import { outlineOf } from "../../../agents/builtin/context/outline";
import { ProjectIndex } from "../../../agents/builtin/index/project-index";
import type { BuiltinStep } from "../../../core/run/builtin/step";
import type { BuiltinRun } from "../../../core/run/state";
import type { Session } from "../../session";
import { compact, openConversation, requestReply, sourcesFor } from "./converse";
import { runTool } from "./run-tool";
import { summarize } from "./summarize";

export function perform(session: Session, run: BuiltinRun, step: BuiltinStep): Promise<void> {
  switch (step.kind) {
    case "retrieve":
      return retrieve(session, run);
    case "openConversation":
      return openConversation(session, run, step.route);
    case "compact":
      return compact(session, run);
    case "summarize":
      return summarize(session, run);
    case "askModel":
      return requestReply(session, run, step.delayMs);
    case "runTool":
      return runTool(session, run, step.call);
  }
}

export async function outline({ clone }: Session, { task }: BuiltinRun, base: string): Promise<string> {
  const query = task.done.kind === "expect" ? `${task.goal}\n${task.done.text}` : task.goal;
  return outlineOf(await ProjectIndex.of(clone, base), query);
}

async function retrieve(session: Session, run: BuiltinRun): Promise<void> {
  const files = await retrieveFiles(run, await sourcesFor(session, run, "generate"));
  await session.record([{ type: "context.retrieved", files }]);
}
