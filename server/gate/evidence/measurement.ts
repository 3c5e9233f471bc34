import { relative } from "node:path";
import type { LineCoverage } from "../../core/model/evidence";
import { isCode } from "../paths";
import { isFailure, testKey, type TestResult } from "../suites/report";
import type { SuiteRun } from "../suites/run-suite";
import { baseResults } from "../suites/suite";
import { timeoutAfter } from "../tree-under-test";
import type { ChangedCode, CodeOfChange } from "./changed-code";
import { functionsOf, linesRun, placementsIn, readRecorded, type Recorded } from "./recordings";
import type { Suite, TestSetup } from "./test-setup";

const MOST_TESTS_NAMED = 8;

/** One suite's related files, as they ran with no fault in the code. */
export interface MeasuredSuite extends Suite, SuiteRun {
  setup: TestSetup;
  recorded: Recorded;
}

/** A passing test or, with an empty name, what a file with passing tests does outside them. */
export interface Runner {
  suite: MeasuredSuite;
  file: string;
  name: string;
}

export async function measureSuite(
  setup: TestSetup,
  { step, base }: Suite,
  files: readonly ChangedCode[],
  signal: AbortSignal,
): Promise<MeasuredSuite> {
  const changed = new Set(files.map(({ path }) => path));
  let recorded: Recorded = { recordings: [], scripts: new Map() };
  const run = await setup.run(step, [...setup.related.keys()], signal, {
    timeoutMs: timeoutAfter(base),
    coverage: {
      except: [...setup.underTest.files.keys()].filter((path) => isCode(path) && !changed.has(path)),
      read: (channel) => (recorded = readRecorded(channel)),
    },
  });
  return { step, base, setup, recorded, ...run };
}

/** Who runs each changed line, from all the suites together. */
export class Measurement {
  /** The files that tests run from a build's output. */
  readonly built = new Set<string>();
  private readonly runners = new Map<string, Set<Runner>>();
  /** For each changed file, the test files that run any of it. */
  private readonly users = new Map<string, Set<Runner>>();
  /** For a file that tests may run unseen: why they can't be seen. */
  private readonly doubts = new Map<string, string>();

  constructor(private readonly code: CodeOfChange) {}

  doubt(paths: readonly string[], why: string): void {
    for (const path of paths) if (!this.doubts.has(path)) this.doubts.set(path, why);
  }

  isInDoubt(path: string): boolean {
    return this.doubts.has(path);
  }

  runnersOf(file: string, line: number): Runner[] {
    return [...(this.runners.get(`${line} ${file}`) ?? [])];
  }

  /** Who could notice a fault on a line. Test files may share one loading of a module, which only the first is seen to run. */
  witnessesOf(file: string, line: number): Runner[] {
    const runners = this.runnersOf(file, line);
    return runners.some(({ name }) => name === "") ? [...runners, ...(this.users.get(file) ?? [])] : runners;
  }

  add(suite: MeasuredSuite): void {
    const { root } = suite.setup.underTest.workspace;
    const { recordings, scripts } = suite.recorded;
    const takes = recordings.flatMap((recording) => {
      const file = relative(root, recording.file);
      const results = suite.report.results.filter((result) => result.file === file);
      const outside = { suite, file, name: "" };
      return recording.takes.flatMap(({ test, scripts }) => {
        const name = nameIfPassed(test, results);
        return name === null ? [] : { runner: name === "" ? outside : { suite, file, name }, outside, scripts };
      });
    });
    for (const [key, script] of scripts) {
      const placements = placementsIn(script, this.code.files, root);
      const known = placements.length > 0 ? functionsOf(key, recordings) : [];
      for (const { code, isBuilt, offsets } of placements) {
        if (isBuilt) this.built.add(code.path);
        if (!offsets) this.doubt([code.path], "The tests run it compiled with no source map. Turn those on for them.");
        for (const { runner, outside, scripts } of takes) {
          if (!offsets || !scripts[key]) continue;
          addTo(this.users, code.path, outside);
          for (const line of linesRun(offsets, scripts[key], known))
            addTo(this.runners, `${line} ${code.path}`, runner);
        }
      }
    }
    this.doubtWhatWasMissed(suite);
  }

  toCoverage(hasBrowserTests: boolean): LineCoverage {
    const coverage: LineCoverage = { tests: [], lines: [], unmeasured: [...this.code.unmeasured], hasBrowserTests };
    const places = new Map<string, number>();
    const placeOf = ({ file, name }: Runner): number => {
      const place = places.get(`${file}\0${name}`) ?? coverage.tests.push({ file, name }) - 1;
      places.set(`${file}\0${name}`, place);
      return place;
    };
    for (const { path: file, lines } of this.code.files) {
      const why = this.doubts.get(file);
      const unseen = why ? [...lines.keys()].filter((line) => this.runnersOf(file, line).length === 0) : [];
      if (why && unseen.length > 0) coverage.unmeasured.push({ file, lines: unseen, why });
      for (const line of [...lines.keys()].filter((line) => !unseen.includes(line))) {
        const runners = this.runnersOf(file, line).sort((a, b) => Number(a.name === "") - Number(b.name === ""));
        const distinct = [...new Map(runners.map((runner) => [`${runner.file}\0${runner.name}`, runner])).values()];
        const tests = distinct.slice(0, MOST_TESTS_NAMED).map(placeOf);
        coverage.lines.push({ file, line, tests, testCount: distinct.length });
      }
    }
    return coverage;
  }

  /** A test that passed the gate, and has no say here, may well run the lines that no other does. */
  private doubtWhatWasMissed({ setup, step, base, report, recorded }: MeasuredSuite): void {
    const { underTest, related } = setup;
    if (!report.complete) {
      this.doubt([...related.values()].flat(), `${step.text} did not run to its end with coverage.`);
      return;
    }
    const isOld = new Set(baseResults(underTest, base).filter(isFailure).map(testKey));
    const seen = new Set(recorded.recordings.map(({ file }) => relative(underTest.workspace.root, file)));
    for (const result of report.results) {
      const paths = result.file ? (related.get(result.file) ?? []) : [...related.values()].flat();
      const who = result.file ?? step.text;
      if (isFailure(result) && !isOld.has(testKey(result))) this.doubt(paths, `${who} failed when it was measured.`);
      if (result.status === "passed" && !seen.has(who))
        this.doubt(paths, `${who} runs where there is no coverage to read.`);
    }
  }
}

/** The test's name as the report has it, or null unless it passed. Jest joins a name's parts with spaces alone. */
function nameIfPassed(test: string | null, results: readonly TestResult[]): string | null {
  const plain = (name: string): string => name.replaceAll(" > ", " ");
  const hasPass = (some: readonly TestResult[]): boolean => some.some(({ status }) => status === "passed");
  if (test === null) return hasPass(results) ? "" : null;
  const same = results.filter(({ name }) => plain(name) === plain(test));
  // A name that the report lacks could be any test's.
  const candidates = same.length > 0 ? same : results;
  return hasPass(candidates) && !candidates.some(isFailure) ? (same[0]?.name ?? test) : null;
}

function addTo<T>(sets: Map<string, Set<T>>, key: string, item: T): void {
  sets.set(key, (sets.get(key) ?? new Set<T>()).add(item));
}
