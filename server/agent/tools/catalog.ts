import type { Conversation } from "../../run/agent-state";
import type { Phase } from "../../run/events";
import { askHuman, finish, submitPlan } from "./concluding";
import type { Tool } from "./contract";
import { editFile, writeFile } from "./editing";
import { grepSearch } from "./grep";
import { gitDiff, listDirectory, readFile, recall } from "./reading";
import { rename } from "./rename";
import { runCommand, runTests, runTypeCheck } from "./running";

const TOOLS: readonly Tool[] = [
  ...[readFile, listDirectory, grepSearch, gitDiff, recall],
  ...[editFile, writeFile, rename, runTypeCheck, runTests, runCommand],
  ...[submitPlan, finish, askHuman],
];

export const TOOL_NAMES = TOOLS.map(({ name }) => name);

/** The only tools that a phase offers, and the only ones that it will run. */
export function toolsFor(phase: Phase): Tool[] {
  return TOOLS.filter(({ phases }) => phases.some((allowed) => allowed === phase));
}

/** What a request lists. A small model takes `recall` for a search of the files, so it sees that only once it has a use. */
export function definitionsFor(phase: Phase, { textTools, firstInView }: Conversation): Tool["definition"][] {
  return toolsFor(phase)
    .filter((tool) => tool !== recall || !textTools || firstInView > 0)
    .map(({ definition }) => definition);
}
