import { basename } from "node:path";
import type { Diagnostic, TestFailure } from "../../../core/model/verdict";
import { latestResult, openConflicts } from "../../../core/run/gate-state";
import type { BuiltinRun } from "../../../core/run/state";
import { isTestFile } from "../../../findings/test-files";
import type { Lines } from "../index/file-index";
import type { Located, ProjectIndex } from "../index/project-index";

// What the working set should hold, most needed first. The budget decides how far down the list it gets.

const MOST_FILES = 12;
const MOST_MATCHES = 5;
const MOST_DEFINITIONS = 30;
const MOST_CALLERS = 6;
const LINES_AROUND = 12;

export interface Want {
  path: string;
  whole: boolean;
  /** What to show otherwise: some of its lines, or a signature. */
  parts: (Lines | string)[];
}

interface Failures {
  typeErrors?: readonly Diagnostic[];
  failedTests?: readonly TestFailure[];
}

const stemOf = (path: string): string => basename(path).replace(/\..*/, "");
const asCode = ({ path, lines }: Located): Want => ({ path, whole: false, parts: [lines] });
const asSignature = ({ path, signature }: Located): Want => ({ path, whole: false, parts: [signature] });

/** The plan is in the query too: it names things as the code does, whatever language the goal is in. */
function queryOf({ task: { goal, done }, work: { plan } }: BuiltinRun): string {
  return [goal, done.kind === "expect" ? done.text : "", plan?.summary, ...(plan?.steps ?? [])].join("\n");
}

/** A whole file or, should that be too long, what is around these lines and what matches the goal. */
export function wantFile(index: ProjectIndex, run: BuiltinRun, path: string, at: readonly number[] = []): Want {
  const matches = index.search(queryOf(run), [path]).slice(0, MOST_MATCHES);
  const around = at.map((line): Lines => [Math.max(1, line - LINES_AROUND), line + LINES_AROUND]);
  return { path, whole: true, parts: [...around, ...matches.map(({ lines }) => lines)] };
}

/** The signatures that the planned files import, and their tests. */
export function wantsAroundPlan(index: ProjectIndex, run: BuiltinRun): Want[] {
  const planned = (run.work.plan?.files ?? []).slice(0, MOST_FILES * 2);
  const stems = new Set(planned.map(stemOf).filter((stem) => stem !== "index"));
  const tests = new Set([
    ...index.paths.filter((path) => isTestFile(path) && stems.has(stemOf(path))),
    ...index
      .callersOf(planned)
      .flatMap(({ path }) => (isTestFile(path) ? [path] : []))
      .slice(0, 1),
  ]);
  return [
    ...planned
      .flatMap((path) => index.definitionsUsedBy(path))
      .slice(0, MOST_DEFINITIONS)
      .map(asSignature),
    ...[...tests].slice(0, MOST_FILES).map((path) => wantFile(index, run, path)),
  ];
}

/** The failing files, the definitions that they use, then their callers. */
function wantsOfFailures(index: ProjectIndex, run: BuiltinRun, failures: Failures): Want[] {
  const { typeErrors = [], failedTests = [] } = failures;
  const files = [...typeErrors, ...failedTests].flatMap(({ file }) => (file && index.has(file) ? [file] : []));
  const failing = [...new Set(files)].slice(0, MOST_FILES);
  const linesIn = (path: string): number[] =>
    typeErrors.flatMap(({ file, line }) => (file === path && line ? [line] : []));
  const definitions = failing.flatMap((path) => {
    const at = linesIn(path);
    const faulty = index
      .declarationsOf(path)
      .filter(({ lines: [from, to] }) => at.some((line) => from <= line && line <= to));
    return index.definitionsUsedBy(path, faulty.length > 0 ? faulty : undefined);
  });
  return [
    ...failing.map((path) => wantFile(index, run, path, linesIn(path))),
    ...definitions.slice(0, MOST_DEFINITIONS).map(asCode),
    ...index.callersOf(failing).slice(0, MOST_CALLERS).map(asCode),
  ];
}

/** When the agent is sent back to its change. What it changed is the likeliest cause, so that comes second. */
export function wantsOfReturn(index: ProjectIndex, run: BuiltinRun): Want[] {
  const verdict = latestResult(run.gate)?.verdict;
  const failures = { typeErrors: verdict?.typeErrors.introduced, failedTests: verdict?.tests.failed };
  const wants = wantsOfFailures(index, run, failures);
  const conflicting = openConflicts(run.gate).flatMap(({ paths, aside }) => (aside ? [...paths, aside] : paths));
  const own = new Set([...conflicting, ...run.change.files.map(({ path }) => path), ...(run.work.plan?.files ?? [])]);
  return [
    ...wants.filter(({ whole }) => whole),
    ...[...own].slice(0, MOST_FILES).map((path) => wantFile(index, run, path)),
    ...wants.filter(({ whole }) => !whole),
  ];
}
