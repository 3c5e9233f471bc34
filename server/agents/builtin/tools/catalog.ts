import type { Phase } from "../../../core/run/events";
import type { BuiltinRun } from "../../../core/run/state";
import { askHuman, finish, submitPlan } from "./concluding";
import { failedResult, type Tool, type ToolResult } from "./contract";
import { editFile, writeFile } from "./editing";
import { grepSearch } from "./grep";
import { mcpDefinition } from "./mcp";
import { gitDiff, listDirectory, readFile } from "./reading";
import { recall } from "./recall";
import { rename } from "./rename";
import { runCommand, runTests, runTypeCheck } from "./running";
import { settleConflict } from "./settle-conflict";

const TOOLS: readonly Tool[] = [
  readFile,
  listDirectory,
  grepSearch,
  gitDiff,
  recall,
  editFile,
  writeFile,
  rename,
  runTypeCheck,
  runTests,
  runCommand,
  settleConflict,
  submitPlan,
  finish,
  askHuman,
];

/** Of every phase. */
export function toolNames({ agent: { mcp } }: BuiltinRun): string[] {
  return [...TOOLS, ...mcp.tools].map(({ name }) => name);
}

export function onlyReads(toolName: string): boolean {
  return TOOLS.some(({ name, effect }) => name === toolName && effect === "none");
}

/** The only ones of Holdpoint's own tools that a phase offers, and the only ones that it will run. */
export function toolsFor(phase: Phase): Tool[] {
  return TOOLS.filter(({ phases }) => phases.some((allowed) => allowed === phase));
}

/** The tool, if the run lets it be called now. Otherwise the answer for the model. */
export function toolFor(run: BuiltinRun, name: string): Tool | ToolResult {
  const tool = toolsFor(run.phase).find((other) => other.name === name);
  if (tool) return tool;
  const later = run.phase === "plan" ? " The tools for editing come after submit_plan." : "";
  const offered = definitionsFor(run).map((definition) => definition.name);
  return failedResult("unknown_tool", `In this phase, use one of: ${offered.join(", ")}.${later}`);
}

/** What a request lists. A small model takes `recall` for a search of the files, so it sees that only once it has a use. */
export function definitionsFor({ phase, agent: { conversation, mcp }, gate }: BuiltinRun): Tool["definition"][] {
  const hidesRecall = conversation?.textTools && conversation.firstInView === 0;
  const own = toolsFor(phase).filter((tool) =>
    tool === settleConflict ? gate.kind === "conflicted" : tool !== recall || !hidesRecall,
  );
  return [...own.map(({ definition }) => definition), ...mcp.tools.map(mcpDefinition)];
}
