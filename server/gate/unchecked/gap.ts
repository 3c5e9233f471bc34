import { count, listSome } from "../../core/base/text";
import { protectedBy } from "../../core/model/protected-paths";
import type { Finding } from "../../core/model/verdict";
import { notRun, type Outcome } from "../outcome";
import { isCode, isSource } from "../paths";

/** Something that should have vouched for changed code, and didn't. */
export interface Gap {
  /** What it is, as it would stand in a list: a test file, a command or a changed file. */
  subject: string;
  /** What became of it. It follows the list, and so must read well after one subject or several. */
  fate: string;
  /** Why, and the remedy. Gaps with one cause give one finding. */
  cause: string;
  /** The changed files that it leaves unchecked. */
  changed: readonly string[];
  line?: number | null;
  /** The scripts that run it, and its path. The `elsewhere` setting can name it by either. */
  scripts?: readonly string[];
  path?: string;
}

export const RUNS_ELSEWHERE =
  'if it runs elsewhere, declare that once: on the project\'s page, or as "elsewhere" in holdpoint.json';

/** A finding for each cause, and a plain line for what the project has declared to run elsewhere. */
export function reportGaps(
  gaps: readonly Gap[],
  elsewhere: readonly string[],
): { findings: Finding[]; lines: Outcome[] } {
  const { open, declared } = splitDeclared(gaps, elsewhere);
  return {
    findings: byCause(open).map(findingOf),
    lines:
      declared.length > 0
        ? [notRun("elsewhere", `Not checked here, as the project has declared: ${listSome(declared)}.`)]
        : [],
  };
}

/** The gaps that leave something unchecked, and the subjects of those among them that run elsewhere. */
export function splitDeclared(gaps: readonly Gap[], elsewhere: readonly string[]): { open: Gap[]; declared: string[] } {
  const isNamed = protectedBy(elsewhere);
  const isDeclared = ({ scripts = [], path }: Gap): boolean =>
    scripts.some((name) => elsewhere.includes(name)) || (path !== undefined && isNamed(path));
  const real = gaps.filter(({ changed }) => changed.length > 0);
  return {
    open: real.filter((gap) => !isDeclared(gap)),
    declared: distinct(real.filter(isDeclared).map(({ subject }) => subject)),
  };
}

export function byCause(gaps: readonly Gap[]): Gap[][] {
  return distinct(gaps.map(({ cause }) => cause)).map((cause) => gaps.filter((gap) => gap.cause === cause));
}

/** The start of a sentence, such as "a.test.ts and b.test.ts did not run". */
export function whatHappened(gaps: readonly Gap[]): string {
  return distinct(gaps.map(({ fate }) => fate))
    .map((fate) => {
      const subjects = gaps.filter((gap) => gap.fate === fate).map(({ subject }) => subject);
      return `${listSome(distinct(subjects), 3)} ${fate}`;
    })
    .join(", and ");
}

function findingOf(gaps: readonly Gap[]): Finding {
  const weight = (path: string): number => (isSource(path) ? 2 : Number(isCode(path)));
  const changed = distinct(gaps.flatMap((gap) => gap.changed)).sort((a, b) => weight(b) - weight(a));
  const [file = ""] = changed;
  const others = changed.length > 1 ? ` and ${count(changed.length - 1, "other changed file")}` : "";
  const bearing = gaps.every(({ subject }) => changed.includes(subject))
    ? ""
    : `, and so said nothing about ${file}${others}`;
  const line = gaps.find((gap) => gap.changed[0] === file)?.line ?? null;
  return { kind: "unchecked", file, line, message: `${whatHappened(gaps)}${bearing}. ${gaps[0]?.cause}` };
}

export const distinct = <T>(items: readonly T[]): T[] => [...new Set(items)];
