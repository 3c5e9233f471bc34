import { firstLine } from "../../core/base/text";
import type { FileChange } from "../../core/model/change";
import type { Diagnostic, TestFailure, Verdict } from "../../core/model/verdict";
import type { EventOf } from "../../core/run/events";

// What of a step's outcome must be the same in a replay, as lines. Times, temporary paths and the wording of Holdpoint's
// own advice are left out, since they differ between any two runs or versions.

const READERS = ["read_file", "list_directory", "grep_search", "git_diff", "recall"];

const errorLine = ({ file, line, code, message }: Diagnostic): string =>
  `${file}:${line} ${code} ${firstLine(message, 200)}`;
const testLine = ({ file, name }: TestFailure): string => `failed: ${file} ${name}`;

export function factsOfCall({ name, error, output, typeErrors, failedTests }: EventOf<"tool.finished">): string[] {
  if (error) return [`error: ${error}`];
  if (READERS.includes(name)) return ["no error", ...output.split("\n")];
  if (name === "run_command") return ["no error", output.slice(output.lastIndexOf("\n") + 1)];
  return ["no error", ...(typeErrors ?? []).map(errorLine).sort(), ...(failedTests ?? []).map(testLine).sort()];
}

export function factsOfFiles(files: readonly FileChange[]): string[] {
  return files
    .map(({ path, content }) => `${path} ${content ? `is ${content.mode} ${content.blob.slice(0, 12)}` : "is deleted"}`)
    .sort();
}

export function factsOfVerdict({ checks, typeErrors, tests, findings }: Verdict): string[] {
  return [
    ...checks.map(({ name, outcome }) => `${name}: ${outcome}`),
    ...typeErrors.introduced.map(errorLine).sort(),
    ...tests.failed.map(testLine).sort(),
    ...findings.map(({ kind, file, line }) => `${kind} at ${file}:${line}`).sort(),
  ];
}

/** The first line that differs. Null on one side means that it has no more. */
export function firstDifference(
  recorded: readonly string[],
  replayed: readonly string[],
): { recorded: string | null; replayed: string | null } | null {
  for (let at = 0; at < Math.max(recorded.length, replayed.length); at++)
    if (recorded[at] !== replayed[at]) return { recorded: recorded[at] ?? null, replayed: replayed[at] ?? null };
  return null;
}
