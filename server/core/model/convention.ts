import { z } from "zod";
import { firstLine } from "../base/text";
import { isLockfile } from "./dependency-files";
import type { Task } from "./task";

/** How a repository's commit subjects are written. */
export const Convention = z.object({
  /** As `type(scope): subject`, after conventionalcommits.org. */
  conventional: z.boolean(),
  lowerCase: z.boolean(),
  /** The scopes in use, the commonest first. */
  scopes: z.array(z.string()),
  /** A few of the latest subjects, for a model to take after. */
  examples: z.array(z.string()).optional(),
});
export type Convention = z.infer<typeof Convention>;

const MOST_EXAMPLES = 6;
const PREFIX = /^(?:feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(?:\(([^()]+)\))?!?: /;
const COMMITLINT = /^(\.commitlintrc(\.\w+)?|commitlint\.config\.\w+)$/;

/** From the latest commits' subjects, and the names of the files at the repository's root. */
export function detectConvention(subjects: readonly string[], rootFiles: readonly string[]): Convention {
  const most = (texts: readonly string[], pattern: RegExp): boolean =>
    texts.filter((text) => pattern.test(text)).length > texts.length / 2;
  const linted = rootFiles.some((name) => COMMITLINT.test(name));
  const conventional = linted || most(subjects, PREFIX);
  const scopes = subjects.flatMap((subject) => PREFIX.exec(subject)?.[1] ?? []);
  const uses = (scope: string): number => scopes.filter((other) => other === scope).length;
  const descriptions = subjects.map((subject) => subject.replace(PREFIX, ""));
  return {
    conventional,
    // commitlint's usual rules refuse a capital.
    lowerCase: linted || most(descriptions, /^\p{Ll}/u),
    scopes: [...new Set(scopes)].sort((a, b) => uses(b) - uses(a)),
    examples: subjects.slice(0, MOST_EXAMPLES).map((subject) => firstLine(subject, 100)),
  };
}

/** The goal's first line as the repository would write it. A line that has a type already is the person's own choice. */
export function inConvention(
  line: string,
  { conventional, lowerCase, scopes }: Convention,
  { done, paths }: { done: Task["done"]; paths: readonly string[] },
): string {
  if (PREFIX.test(line)) return line;
  // Only an ordinary word loses its capital: "API" and "UserCard" are names.
  const cased = lowerCase ? line.replace(/^\p{Lu}[\p{Ll}-]*(?=[\s,]|$)/u, (word) => word.toLowerCase()) : line;
  if (!conventional) return cased;
  const own = paths.filter((path) => !isLockfile(path));
  const scope = scopes.find((name) => own.length > 0 && own.every((path) => path.split(/[/.]/).includes(name)));
  return `${typeOf(line, done, own)}${scope ? `(${scope})` : ""}: ${cased.replace(/(?<!\.)\.$/, "")}`;
}

const TYPE_BY_PATH = {
  docs: /\.(mdx?|rst)$/,
  test: /\.(test|spec)\.\w+$|(^|\/)(tests?|__tests__)\//,
  ci: /^\.github\/workflows\/|^\.gitlab-ci\.yml$/,
  chore: /(^|\/)package\.json$/,
};

const TYPE_BY_GOAL = {
  fix: /^(fix|mend|repair|correct|stop|prevent)\b/i,
  refactor: /^(refactor|rename|move|extract|split|simplify|inline|clean)\b/i,
  perf: /^(speed up|optimi[sz]e)\b/i,
  feat: /^(add|support|allow|implement|create|introduce)\b/i,
};

function typeOf(line: string, done: Task["done"], paths: readonly string[]): string {
  const [type] =
    Object.entries(TYPE_BY_PATH).find(([, pattern]) => paths.every((path) => pattern.test(path))) ??
    Object.entries(TYPE_BY_GOAL).find(([, pattern]) => pattern.test(line)) ??
    [];
  if (type) return type;
  if (/\b(bug|crash(es)?|fails?|broken|wrong(ly)?|regression)\b/i.test(line)) return "fix";
  return done.kind === "refactor" ? "refactor" : "feat";
}
