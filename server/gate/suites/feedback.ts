import { count } from "../../core/base/text";
import type { TestFailure } from "../../core/model/verdict";
import { unloadedFiles, type TestResult } from "./report";

export function toFailure({ name, file, message }: TestResult): TestFailure {
  return { name: name || `${file ?? "The suite"} failed to run`, file, message: message ?? "" };
}

/** Whole failures while they fit, those that keep a file from running first. A repeated cause is spelled out once. */
export function describeFailures(failures: readonly TestResult[], most: number): string[] {
  const ordered = failures.toSorted((a, b) => Number(b.kind === "fault") - Number(a.kind === "fault"));
  const lines: string[] = [];
  const told = new Set<string>();
  for (const [index, failure] of ordered.entries()) {
    const { name, file, message } = toFailure(failure);
    const heading = `FAIL ${failure.name && file ? `${file}: ${name}` : name}`;
    const block = told.has(message)
      ? [`${heading} (the same way)`]
      : [heading, ...message.split("\n").map((line) => `  ${line}`)];
    if (index > 0 && lines.length + block.length >= most)
      return [...lines, `… and ${count(ordered.length - index, "more failure")}.`];
    lines.push(...block);
    told.add(message);
  }
  return lines;
}

/** Says in one line why a file didn't load. Node prints the place of a throw and its source line before the error itself. */
export function whyUnloaded({ file, message = "" }: TestResult): string {
  const lines = message.split("\n");
  return `${file}: ${(lines.find((line) => /^\w*Error\b/.test(line)) ?? lines[0] ?? "").trim()}`;
}

/**
 * Most files failing to load points at the surroundings, such as a missing variable or build. A single one doesn't:
 * it may be the test of what the task is to write.
 */
export function whyMostCannotLoad(results: readonly TestResult[], files: number): string | null {
  const unloaded = unloadedFiles(results);
  if (unloaded.length < 2 || unloaded.length <= files / 2) return null;
  return [
    `${unloaded.length} of ${count(files, "test file")} can't even load on the base, so the tests would prove little. Mend them, or give them what they need in the project's Settings: a prepare command, a set-up command, or an ignored file to copy in.`,
    ...describeFailures(unloaded, 12),
  ].join("\n");
}
