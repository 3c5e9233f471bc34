import { stripVTControlCharacters } from "node:util";
import { count } from "../core/base/text";

export const FEEDBACK_LINES = 40;
const LINE_WIDTH = 300;

/** A test that passed, as mocha, ava, bun and TAP mark it. */
export const PASS_MARK = /^\s*([✓✔√]|ok\b|PASS\b|\(pass\)|# Subtest)/;
const FAILURE_MARK = /^\s*(not ok|[✖✗✘×])|\b(fail(ed|ing|ure)?|\w*error)\b/i;

const NOISE = [
  /^\s*(at|❯) .*(node_modules[/\\]|\bnode:|<anonymous>\)?( \{)?$)/,
  // TAP lists frames with no "at".
  /(node_modules\/|\bnode:)\S*:\d+(:\d+)?\)?$/,
  /DeprecationWarning|ExperimentalWarning|--trace-(deprecation|warnings)|^\W*(warn(ing)?\W+)?deprecat/i,
  /^(npm (warn|notice)|Node\.js v\d)/i,
];

/** What is worth reading of a command's output: no colours, notices or frames of other people's code, and short paths. */
export function cleanLines(output: string, root: string): string[] {
  return (
    stripVTControlCharacters(output)
      .replaceAll(`file://${root}/`, "")
      .replaceAll(`${root}/`, "")
      .split(/\r?\n/)
      // A progress bar redraws its line, and only the last drawing stays on a terminal.
      .map((line) => line.slice(line.lastIndexOf("\r") + 1).trimEnd())
      .filter((line) => line !== "" && !NOISE.some((noise) => noise.test(line.slice(0, 2000))))
  );
}

export function shorten(line: string): string {
  return line.length > LINE_WIDTH ? `${line.slice(0, LINE_WIDTH - 1)}…` : line;
}

export function firstLines(lines: readonly string[], most: number): string[] {
  if (lines.length <= most) return [...lines];
  return [...lines.slice(0, most - 1), `[… ${count(lines.length - most + 1, "more line")} …]`];
}

/** Shortens a red command's output. It keeps the lines from the first sign of failure on, and the closing summary. */
export function excerpt(output: readonly string[], most: number): string[] {
  if (output.length <= most) return [...output];
  const unpassed = output.filter((line) => !PASS_MARK.test(line));
  // The line before often names the file or the test. With no such sign, the end is the likeliest to tell.
  const sign = unpassed.findIndex((line) => FAILURE_MARK.test(line));
  const latest = unpassed.length - most;
  const lines = unpassed.slice(Math.max(0, sign === -1 ? latest : Math.min(sign - 1, latest)));
  if (lines.length <= most) return lines;
  const tail = Math.ceil(most / 3);
  const gap = `[… ${count(lines.length - most + 1, "line")} left out …]`;
  return [...lines.slice(0, most - tail - 1), gap, ...lines.slice(-tail)];
}

/** The one way that text reaches the model, so that its limits hold whatever a test is named or prints. */
export function toFeedback(lines: readonly string[]): string {
  const plain = stripVTControlCharacters(lines.join("\n")).split(/\r\n?|\n/);
  return firstLines(plain, FEEDBACK_LINES).map(shorten).join("\n");
}
