import { basename } from "node:path";
import { isTestFile } from "../../gate/findings/test-files";
import { isLockfile } from "../../run/dependency-files";
import type { EventOf } from "../../run/events";
import type { WorkspaceFiles } from "../../workspace/files";

const BUDGET_CHARACTERS = 60_000;

const stemOf = (path: string): string => basename(path).replace(/\..*/, "");

/** The planned files, then the tests named after them, while they fit. The agent can read whatever is left out. */
export function workingSet(
  files: WorkspaceFiles,
  planned: readonly string[],
  allPaths: readonly string[],
): EventOf<"context.retrieved">["files"] {
  const stems = new Set(planned.map(stemOf).filter((stem) => stem !== "index"));
  const tests = allPaths.filter((path) => isTestFile(path) && stems.has(stemOf(path)));
  let room = BUDGET_CHARACTERS;
  return [...new Set([...planned, ...tests])].flatMap((path) => {
    const text = isLockfile(path) ? null : files.readText(path);
    if (text === null || text.length > room || text.includes("\0")) return [];
    room -= text.length;
    return [{ path, text: text.replaceAll("\r\n", "\n") }];
  });
}
