import { mayAnswer } from "../../../core/run/answering";
import type { BuiltinRun } from "../../../core/run/state";
import { answer, askHuman, finish, finishWithPages, submitPlan, submitPlanWithDone } from "./concluding";
import { failedResult, type Tool, type ToolResult } from "./contract";
import { editFile, writeFile } from "./editing";
import { grepSearch } from "./grep";
import { mcpDefinition } from "./mcp";
import { gitDiff, listDirectory, readFile } from "./reading";
import { recall } from "./recall";
import { rename } from "./rename";
import { replyToComment } from "./reply";
import { runCommand, runTests, runTypeCheck } from "./running";
import { settleConflict } from "./settle-conflict";
import { readSkill } from "./skills";
import { viewPage } from "./view-page";

export const TOOLS: readonly Tool[] = [
  readFile,
  listDirectory,
  grepSearch,
  gitDiff,
  recall,
  readSkill,
  editFile,
  writeFile,
  rename,
  runTypeCheck,
  runTests,
  runCommand,
  viewPage,
  settleConflict,
  replyToComment,
  submitPlan,
  finish,
  answer,
  askHuman,
];

/** Only a project with a preview has pages to look at, or to name, and only a pull request has comments. */
function toolsOf({ setup, pull }: BuiltinRun): Tool[] {
  const tools = TOOLS.filter((tool) => pull || tool !== replyToComment);
  if (!setup?.profile.preview) return tools.filter((tool) => tool !== viewPage);
  return tools.map((tool) => (tool === finish ? finishWithPages : tool));
}

export function toolNames({ agent: { mcp } }: BuiltinRun): string[] {
  return [...TOOLS, ...mcp.tools].map(({ name }) => name);
}

export function onlyReads(toolName: string): boolean {
  return TOOLS.some(({ name, effect }) => name === toolName && effect === "none");
}

/** The tool, if the run lets it be called now. Otherwise the answer for the model. */
export function toolFor(run: BuiltinRun, name: string): Tool | ToolResult {
  const tool = toolsOf(run).find((other) => other.name === name);
  if (!tool) {
    const listed = definitionsFor(run).map((definition) => definition.name);
    return failedResult("unknown_tool", `Use one of: ${listed.join(", ")}.`);
  }
  const why = whyNotNow(run, tool);
  if (why) return failedResult("not_now", why);
  return tool === submitPlan && run.task.doneBy === "agent" ? submitPlanWithDone : tool;
}

function whyNotNow(run: BuiltinRun, tool: Tool): string | null {
  const isInPhase = tool.phases.some((phase) => phase === run.phase);
  if (run.source.question)
    return isInPhase && tool !== submitPlan ? null : "This is a question, and nothing can be changed. Call answer.";
  if (tool === answer && !mayAnswer(run)) {
    const next = run.phase === "plan" ? "submit_plan" : "finish";
    return `This task ends with a change. Say it beside your next call, and call ${next} when you are ready, or ask_human if no change is needed.`;
  }
  if (isInPhase) return null;
  return run.phase === "plan"
    ? "Call submit_plan first."
    : "Planning is over. Make the change, even where it departs from the plan.";
}

/**
 * What every request of a run lists, in any phase. A small model takes `recall` for a search of the files, so it sees
 * that only after a compaction, which renews the prompt anyway.
 */
export function definitionsFor(run: BuiltinRun): Tool["definition"][] {
  const { conversation, mcp } = run.agent;
  const hidden = [
    conversation?.textTools && !conversation.compacted && recall,
    !run.setup?.skills?.length && readSkill,
  ];
  const own = toolsOf(run).filter((tool) => !hidden.includes(tool));
  return [...own.map(({ definition }) => definition), ...mcp.tools.map(mcpDefinition)];
}
