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
