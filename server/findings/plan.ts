import { posix } from "node:path";
import type { Finding } from "../core/model/verdict";
import type { ChangedFile } from "../repository/clone";

const DATE = /(\d{4}-\d\d-\d\d|\d{8})([-_T]?\d+)*/g;
const SERIAL = /\d{3,}([-_T]?\d+)*/g;
const BLANK =
  /<[^>/]+>|\{[^}/]+\}|\[(timestamp|date)\]|\*|(?<![A-Za-z])(YYYY[-_MDHSmdhs]*[DSds]|[XNxn]{3,}|TIMESTAMP)(?![A-Za-z])/g;
const AMONG_MIGRATIONS = /(^|\/)(migrations?|migrate|drizzle)\//;

export function compareWithPlan(files: readonly ChangedFile[], plannedFiles: readonly string[]): Finding[] {
  const names = [...new Set(plannedFiles.map((path) => posix.normalize(path).replace(/\/$/, "")))];
  const planned = names.map((name) => ({ name, covered: new Set(filesCoveredBy(name, files)) }));
  return [
    ...files
      .filter((file) => !planned.some(({ covered }) => covered.has(file)))
      .map(({ path }): Finding => ({
        kind: "unplanned_file",
        file: path,
        line: null,
        message: "The plan didn't name this file.",
      })),
    ...planned
      .filter(({ covered }) => covered.size === 0)
      .map(({ name }): Finding => ({
        kind: "plan_unfinished",
        file: name,
        line: null,
        message: "The plan named this file, but it is untouched.",
      })),
  ];
}

function filesCoveredBy(name: string, files: readonly ChangedFile[]): ChangedFile[] {
  const isWithin = (path: string, folder: string): boolean => `${path}/`.startsWith(`${folder}/`);
  const exact = files.filter(({ path, oldPath }) => isWithin(path, name) || isWithin(oldPath, name));
  if (exact.length > 0) return exact;
  return files.filter(({ path, status }) => status === "added" && isWithin(unstamped(path), unstamped(name)));
}

/** A plan can't know the date or the number that a tool will put in a new file's name, so it guesses or leaves a blank. */
function unstamped(path: string): string {
  return path.replace(AMONG_MIGRATIONS.test(path) ? SERIAL : DATE, "\0").replace(BLANK, "\0");
}
