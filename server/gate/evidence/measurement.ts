import { relative } from "node:path";
import { setImmediate as nextTick } from "node:timers/promises";
import type { LineCoverage } from "../../core/model/evidence";
import { isCode } from "../paths";
import { isFailure, testKey, type TestResult } from "../suites/report";
import type { SuiteRun } from "../suites/run-suite";
import { baseResults } from "../suites/suite";
import { timeoutAfter } from "../tree-under-test";
import type { ChangedCode, CodeOfChange } from "./changed-code";
import {
  functionsOf,
  hidesItsSources,
  linesRun,
  placementsIn,
  readRecorded,
  type Placement,
  type Range,
  type Recorded,
} from "./recordings";
import type { Suite, TestSetup } from "./test-setup";

const MOST_TESTS_NAMED = 8;
const NO_SOURCE_MAP = "The tests run it compiled with no source map. Turn those on for them.";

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
  /** By changed file, and then by line. */
  private readonly runners = new Map<string, Map<number, Runner[]>>();
  /** Those that have a passing test. */
  private readonly testFiles: Runner[] = [];
  /** For a file that tests may run unseen: why they can't be seen. */
  private readonly doubts = new Map<string, string>();

  constructor(private readonly code: CodeOfChange) {}

  doubt(paths: readonly string[], why: string): void {
    for (const path of paths) if (!this.doubts.has(path)) this.doubts.set(path, why);
  }

  isInDoubt(path: string): boolean {
    return this.doubts.has(path);
  }

  runnersOf(file: string, line: number): readonly Runner[] {
    return this.runners.get(file)?.get(line) ?? [];
  }

  /** Each test file with a passing test that may depend on a changed file, whether or not it was seen to. */
  relatedTo(path: string): Runner[] {
    return this.testFiles.filter(
      ({ suite, file }) => suite.report.complete && suite.setup.related.get(file)?.includes(path),
    );
  }

  async add(suite: MeasuredSuite): Promise<void> {
    const { related, underTest } = suite.setup;
    const { root } = underTest.workspace;
    const { recordings, scripts } = suite.recorded;
    const isTracked = (path: string): boolean => underTest.files.has(relative(root, path));
    const placed = new Map<string, { placements: Placement[]; known: Range[]; isOpaque: boolean }>();
    for (const [key, script] of scripts) {
      const placements = placementsIn(script, this.code.files, root);
      const known = placements.length > 0 ? functionsOf(key, recordings) : [];
      placed.set(key, { placements, known, isOpaque: hidesItsSources(script, isTracked) });
      for (const { code, isBuilt, offsets } of placements) {
        if (isBuilt) this.built.add(code.path);
        if (!offsets) this.doubt([code.path], NO_SOURCE_MAP);
      }
      await nextTick();
    }

    for (const { takes, lostProgram, ...recording } of recordings) {
      const file = relative(root, recording.file);
      const runnerOf = passingIn(suite, file);
      const outside = runnerOf(null);
      if (!outside) continue;
      this.testFiles.push(outside);
      for (const { test, scripts } of takes) {
        const runner = runnerOf(test);
        if (!runner) continue;
        for (const [key, functions] of Object.entries(scripts)) {
          const { placements = [], known = [] } = placed.get(key) ?? {};
          for (const { code, offsets } of placements)
            if (offsets) this.credit(runner, code.path, linesRun(offsets, functions, known));
        }
        // A large change with many tests takes seconds, in which the server must go on answering.
        await nextTick();
      }

      const paths = related.get(file) ?? [];
      const ran = [...new Set(takes.flatMap(({ scripts }) => Object.keys(scripts)))].map((key) => placed.get(key));
      const seen = new Set(ran.flatMap((script) => script?.placements ?? []).map(({ code }) => code.path));
      if (ran.some((script) => script?.isOpaque ?? true))
        this.doubt(
          paths.filter((path) => !seen.has(path)),
          NO_SOURCE_MAP,
        );
      if (lostProgram) this.doubt(paths, `${file} starts a program that is killed, and so leaves no coverage.`);
    }
    this.doubtWhatWasMissed(suite);
  }

  private credit(runner: Runner, path: string, lines: readonly number[]): void {
    const byLine = this.runners.get(path) ?? new Map<number, Runner[]>();
    this.runners.set(path, byLine);
    for (const line of lines) {
      const known = byLine.get(line) ?? [];
      if (known.at(-1) !== runner) known.push(runner);
      byLine.set(line, known);
    }
  }

  async toCoverage(hasBrowserTests: boolean): Promise<LineCoverage> {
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
        const runners = this.runnersOf(file, line).toSorted((a, b) => Number(a.name === "") - Number(b.name === ""));
        const distinct = [...new Map(runners.map((runner) => [`${runner.file}\0${runner.name}`, runner])).values()];
        const tests = distinct.slice(0, MOST_TESTS_NAMED).map(placeOf);
        coverage.lines.push({ file, line, tests, testCount: distinct.length });
        await nextTick();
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

/** Finds a file's test by the name that a take has for it. It gives null unless that test passed, or for null, any did. */
function passingIn(suite: MeasuredSuite, file: string): (test: string | null) => Runner | null {
  // Jest joins a name's parts with spaces alone.
  const plain = (name: string): string => name.replaceAll(" > ", " ");
  const hasPass = (some: readonly TestResult[]): boolean => some.some(({ status }) => status === "passed");
  const results = suite.report.results.filter((result) => result.file === file);
  const byName = new Map<string, TestResult[]>();
  for (const result of results) byName.set(plain(result.name), [...(byName.get(plain(result.name)) ?? []), result]);
  const outside = hasPass(results) ? { suite, file, name: "" } : null;
  return (test) => {
    if (test === null) return outside;
    const same = byName.get(plain(test));
    // A name that the report lacks could be any test's.
    const candidates = same ?? results;
    return hasPass(candidates) && !candidates.some(isFailure) ? { suite, file, name: same?.[0]?.name ?? test } : null;
  };
}
