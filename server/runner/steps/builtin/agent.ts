import { retrieveFiles } from "../../../agents/builtin/context/briefing";
import { outlineOf } from "../../../agents/builtin/context/outline";
import { ProjectIndex } from "../../../agents/builtin/index/project-index";
import { readRules, ruleFolders } from "../../../agents/builtin/rules/instructions";
import { listSkills } from "../../../agents/builtin/rules/skills";
import type { BuiltinStep } from "../../../core/run/builtin/step";
import type { Survey } from "../../../core/run/events";
import type { AgentRun, BuiltinRun } from "../../../core/run/state";
import type { Session } from "../../session";
import { brief, showRules, sourcesFor } from "./brief";
import { requestReply } from "./converse";
import { runTool } from "./run-tool";

export function perform(session: Session, run: BuiltinRun, step: BuiltinStep): Promise<void> {
  switch (step.kind) {
    case "retrieve":
      return retrieve(session, run);
    case "brief":
      return brief(session, run, step.route);
    case "showRules":
      return showRules(session, run, step.folders);
    case "askModel":
      return requestReply(session, run, step.delayMs);
    case "runTool":
      return runTool(session, run, step.call);
  }
}

export async function survey({ clone }: Session, { task }: AgentRun, base: string): Promise<Survey> {
  const query = task.done.kind === "expect" ? `${task.goal}\n${task.done.text}` : task.goal;
  const folders = ruleFolders((await clone.listFiles(base)).keys());
  const skills = (await listSkills(clone, base)).map(({ name, description }) => ({ name, description }));
  return {
    outline: outlineOf(await ProjectIndex.of(clone, base), query),
    instructions: await readRules(clone, base, "."),
    ...(folders.length > 0 && { ruleFolders: folders }),
    ...(skills.length > 0 && { skills }),
  };
}

async function retrieve(session: Session, run: BuiltinRun): Promise<void> {
  const retrieved = await retrieveFiles(run, await sourcesFor(session, run, "generate"));
  await session.record([{ type: "context.retrieved", ...retrieved }]);
}
