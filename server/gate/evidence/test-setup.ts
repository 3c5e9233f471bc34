import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTick } from "node:timers/promises";
import { UserFacingError } from "../../core/base/errors";
import { isTestFile } from "../../findings/test-files";
import { isPlaywright } from "../../repository/profile/programs";
import type { ShellStep } from "../../repository/profile/scripts";
import { removeFolder } from "../../workspace/remove-folder";
import { flawlessBase, readBaseline, type Baseline } from "../baseline-cache";
import { isCode } from "../paths";
import { runPrepare } from "../prepare";
import { DRIVES_BROWSER, Reach } from "../reach";
import type { TestStepRecord } from "../suites/report";
import { isSuite, runSuite, type SuiteOptions, type SuiteRun } from "../suites/run-suite";
import { isSilentRunner, stepsFor } from "../suites/stage";
import { timeoutAfter, TreeUnderTest } from "../tree-under-test";

/** The compiler checks such a file, and nothing runs it. */
const TESTS_TYPES = /\.(test|spec)-d\.\w+$/;
const CHECKS_TYPES = /^(tsd|tstyche)$/;

/** One call of vitest, jest or node:test. */
export interface Suite {
  step: ShellStep;
  base: TestStepRecord | undefined;
}

/** The tests of the project, or of one package that has commands of its own, set up for one change. */
export class TestSetup {
  private constructor(
    readonly underTest: TreeUnderTest,
    private readonly baseline: Baseline,
    private readonly steps: readonly ShellStep[],
    /** For each test file that may run changed code: which files of it. */
    readonly related: ReadonlyMap<string, readonly string[]>,
    /** Runners that give no coverage, with the changed files that they may run. */
    readonly silent: readonly { step: ShellStep; paths: string[] }[],
    /** Whether or not the test command runs them. */
    readonly hasBrowserTests: boolean,
  ) {}

  static async open(underTest: TreeUnderTest, paths: string[]): Promise<TestSetup> {
    const { profile } = underTest.snapshot;
    const baseline = (await readBaseline(underTest.context)) ?? flawlessBase(profile);
    const steps = await underTest.steps(profile.test);
    const reach = await Reach.of(underTest, paths);
    const known = baseline.tests.flatMap(({ report }) => report?.files ?? []).map((file) => underTest.pathOf(file));
    const unknown = new Map<string, boolean>();
    const hasUnknownImport = (file: string): boolean => {
      if (!unknown.has(file)) unknown.set(file, reach.graph.hasUnknownImport(file));
      return unknown.get(file) === true;
    };
    const related = new Map<string, string[]>();
    for (const file of new Set([...known, ...[...underTest.files.keys()].filter(isTestFile).filter(isCode)])) {
      const isBlind = [...reach.graph.below([file])].some(hasUnknownImport);
      const reached = TESTS_TYPES.test(file) ? [] : isBlind ? paths : await reach.fromTest(file);
      if (reached.length > 0) related.set(file, reached);
      // A large suite takes seconds, in which the server must go on answering.
      await nextTick();
    }
    const silent = steps
      .filter((step) => isSilentRunner(step, steps) && !CHECKS_TYPES.test(step.words[0] ?? ""))
      .map((step) => ({ step, paths: reach.fromFolder(step.cwd) }));
    const hasBrowserTests = [...related.keys()].some(
      (file) => /\.cy\.\w+$/.test(file) || reach.graph.specifiersOf(file).some((name) => DRIVES_BROWSER.test(name)),
    );
    await removeFolder(cacheOf(underTest));
    return new TestSetup(underTest, baseline, steps, related, silent, hasBrowserTests);
  }

  /** Those that may hold a related test. */
  get suites(): Suite[] {
    return stepsFor(this.steps, this.baseline.tests, [...this.related.keys()])
      .filter(([, step]) => isSuite(step) && !isPlaywright(step) && !this.underTest.hasDeleted(step))
      .map(([index, step]) => ({ step, base: this.baseline.tests[index] }));
  }

  run(
    step: ShellStep,
    only: string[],
    signal: AbortSignal,
    { bails, ...options }: Pick<SuiteOptions, "timeoutMs" | "coverage"> & { bails?: boolean },
  ): Promise<SuiteRun> {
    const cache = cacheOf(this.underTest);
    mkdirSync(cache, { recursive: true });
    return runSuite(this.underTest.stoppedBy(signal), step, {
      ...options,
      selection: { only },
      bare: { cache, bails },
    });
  }

  /** Runs what the tests need first, on the files that the workspace holds. It throws if that fails anew. */
  async build(signal: AbortSignal): Promise<void> {
    const underTest = this.underTest.stoppedBy(signal);
    const prepared = underTest.snapshot.profile.prepare.length > 0 && (await runPrepare(underTest, this.baseline));
    if (prepared && prepared.fault) throw new BuildFailed(prepared.check.message);
    for (const [index, step] of stepsFor(this.steps, this.baseline.tests, [...this.related.keys()])) {
      if (isSuite(step) || isSilentRunner(step, this.steps) || underTest.hasDeleted(step)) continue;
      const base = this.baseline.tests[index];
      const { exitCode } = await underTest.run(step, { timeoutMs: timeoutAfter(base) });
      if (exitCode !== 0 && !base?.exitCode) throw new BuildFailed(`${step.text} failed.`);
    }
  }
}

/** Without it, ts-jest would compile every file anew for each mutant. No change finds what another has left there. */
const cacheOf = ({ workspace }: TreeUnderTest): string => join(workspace.folder, "test-cache");

export class BuildFailed extends UserFacingError {
  constructor(why: string) {
    super("environment", `What the tests need could not be built. ${why}`);
  }
}
