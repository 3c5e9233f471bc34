import { stripVTControlCharacters } from "node:util";
import { count } from "../run/text";

export const FEEDBACK_LINES = 40;
const LINE_WIDTH = 300;

const NOISE = [
  /^\s*(at|❯) .*(node_modules[/\\]|\bnode:|<anonymous>\)?( \{)?$)/,
  /^\S*(node_modules\/|node:internal\/)\S*:\d+$/,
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

/** Tools end on their failures and a summary, so the end gets most of the room. */
export function excerpt(lines: readonly string[], most: number): string[] {
  if (lines.length <= most) return [...lines];
  const head = Math.floor(most / 3);
  const gap = `[… ${count(lines.length - most + 1, "line")} left out …]`;
  return [...lines.slice(0, head), gap, ...lines.slice(lines.length - (most - head - 1))];
}

/** The one way that text reaches the model, so that its limits hold whatever a test is named or prints. */
export function toFeedback(lines: readonly string[]): string {
  const plain = stripVTControlCharacters(lines.join("\n")).split(/\r\n?|\n/);
  return firstLines(plain, FEEDBACK_LINES).map(shorten).join("\n");
}
