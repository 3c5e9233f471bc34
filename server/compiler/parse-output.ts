import { stripVTControlCharacters } from "node:util";
import type { CheckerError } from "./report";

// Paths are not quoted and may hold spaces and parentheses, so each pattern leans on what follows the path.
const PLACED = [
  /^(?<file>\S.*?)\((?<line>\d+),(?<column>\d+)\): error (?<code>TS\d+): (?<message>.*)$/,
  // This is the form that --pretty and `astro check` print.
  /^(?<file>\S.*?):(?<line>\d+):(?<column>\d+) - error (?<code>TS\d+|ts\(\d+\)): (?<message>.*)$/,
];
const UNPLACED = /^error (?<code>TS\d+): (?<message>.*)$/;
const SVELTE = /^\d+ ERROR (?<file>".*?") (?<line>\d+):(?<column>\d+) (?<message>".*")$/;

/** The errors in a checker's output, with their paths as printed. */
export function parseCheckerOutput(output: string): CheckerError[] {
  const errors: CheckerError[] = [];
  let open: CheckerError | null = null;
  for (const line of stripVTControlCharacters(output).split(/\r?\n/)) {
    if (open && /^ {2,}\S/.test(line)) {
      open.message += `\n${line}`;
      continue;
    }
    open = parseLine(line);
    if (open) errors.push(open);
  }
  return errors;
}

function parseLine(text: string): CheckerError | null {
  const svelte = SVELTE.exec(text)?.groups;
  const groups = svelte ?? [...PLACED, UNPLACED].map((pattern) => pattern.exec(text)?.groups).find(Boolean);
  if (!groups) return null;
  const { file, line, column, code = "svelte", message = "" } = groups;
  const plain = (value: string): string =>
    svelte ? value.slice(1, -1).replace(/\\n/g, "\n").replace(/\\(.)/g, "$1") : value;
  return {
    file: file ? plain(file) : null,
    line: line ? Number(line) : null,
    column: column ? Number(column) : null,
    code: code.replace(/^ts\((\d+)\)$/, "TS$1"),
    message: plain(message),
  };
}
