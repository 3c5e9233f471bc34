import { checkTypes } from "../../compiler/check";
import type { Diagnostic } from "../../core/model/verdict";
import { isFailure, testKey, type SuiteReport } from "../suites/report";
import type { TreeUnderTest } from "../tree-under-test";
import type { ChangedCode } from "./changed-code";
import type { MeasuredSuite, Runner } from "./measurement";
import { withMutant, type Mutant } from "./mutants";
import { BuildFailed, type TestSetup } from "./test-setup";

export interface PlannedMutant {
  code: ChangedCode;
  mutant: Mutant;
  witnesses: readonly Runner[];
  /** Test files that were not seen to run its line, and yet may notice it. They are run only if no witness does. */
  bystanders: readonly Runner[];
  /** Other tests may run its line too, unseen. */
  isInDoubt: boolean;
}

/** `unclear`: the tests that fail with the fault fail without it too. */
export type Outcome = "rejected" | "caught" | "survived" | "unclear";

/** Where mutants are tried. */
export interface Ground {
  setups: readonly TestSetup[];
  /** Leaves the change as it was built, with no mutant and nothing that a test has written. */
  tidy(): Promise<void>;
  /** The tree whose type check covers a file. */
  checkerOf(path: string): TreeUnderTest;
  /** Some tests run a build's output, which a mutant reaches only through that build. */
  needsBuild: boolean;
}

interface TypeCheck {
  errors: string[];
  /** It ran no command. */
  isWarm: boolean;
}

/** Puts one fault at a time into the code, and sees whether the compiler or a test objects. */
export class Trials {
  /** What each type check says with no fault in the code. */
  private readonly typeChecks = new Map<TreeUnderTest, TypeCheck>();
  /** Whether each choice of test files passes with no fault. A file may pass only after others, and would seem to catch all. */
  private readonly controls = new Map<string, boolean>();

  constructor(
    private readonly ground: Ground,
    /** Tests hang once they have taken three times as long as all the related ones did with coverage, and this much more. */
    private readonly hangMarginMs = 10_000,
  ) {}

  async run(planned: PlannedMutant, signal: AbortSignal): Promise<Outcome> {
    const { code, mutant } = planned;
    const { setups, needsBuild } = this.ground;
    const checker = this.ground.checkerOf(code.path);
    await this.ground.tidy();
    const known = this.typeChecks.get(checker) ?? (await checkUnchanged(checker, signal));
    this.typeChecks.set(checker, known);

    const bytes = Buffer.from(withMutant(code.text, mutant));
    for (const workspace of new Set(setups.map(({ underTest }) => underTest.workspace)))
      workspace.files.write(code.path, bytes);
    const rejection = new AbortController();
    const compiling = errorsIn(checker, signal).then((errors) => {
      if (errors.length > known.errors.length || errors.some((error) => !known.errors.includes(error)))
        rejection.abort();
    });
    // A warm compiler writes no file, so the tests can run beside it.
    const testing = (known.isWarm && !needsBuild ? Promise.resolve() : compiling).then(() =>
      this.firstToFail(planned, AbortSignal.any([signal, rejection.signal])),
    );
    const [compiled, tested] = await Promise.allSettled([compiling, testing]);
    if (compiled.status === "rejected") throw compiled.reason;
    if (rejection.signal.aborted || (tested.status === "rejected" && tested.reason instanceof BuildFailed))
      return "rejected";
    const failing = await testing;
    if (!failing) return "survived";
    return (await this.passesWithNoFault(...failing, signal)) ? "caught" : "unclear";
  }

  private async firstToFail(
    { witnesses, bystanders }: PlannedMutant,
    signal: AbortSignal,
  ): Promise<[MeasuredSuite, string[]] | null> {
    signal.throwIfAborted();
    await this.build(signal);
    const others = bystanders.filter(
      ({ suite, file }) => !witnesses.some((each) => each.suite === suite && each.file === file),
    );
    for (const [suite, files] of [witnesses, others].flatMap(filesBySuite)) {
      if (!(await this.passes(suite, files, signal))) return [suite, files];
      this.controls.set(keyOf(suite, files), true);
    }
    return null;
  }

  private async build(signal: AbortSignal): Promise<void> {
    const { setups, needsBuild } = this.ground;
    for (const setup of needsBuild ? setups : []) await setup.build(signal);
  }

  private async passesWithNoFault(suite: MeasuredSuite, files: string[], signal: AbortSignal): Promise<boolean> {
    const wasMeasuredSo = suite.report.files.every((file) => files.includes(file));
    const known = wasMeasuredSo || this.controls.get(keyOf(suite, files));
    if (known !== undefined) return known;
    await this.ground.tidy();
    await this.build(signal);
    const passes = await this.passes(suite, files, signal);
    this.controls.set(keyOf(suite, files), passes);
    return passes;
  }

  private async passes(suite: MeasuredSuite, files: string[], signal: AbortSignal): Promise<boolean> {
    const failuresIn = ({ results }: SuiteReport): string[] => results.filter(isFailure).map(testKey);
    const known = failuresIn(suite.report);
    const timeoutMs = Math.ceil(3 * suite.result.durationMs + this.hangMarginMs);
    // A run that stopped at an old failure would never get to the test that notices.
    const bails = known.length === 0;
    const { result, report } = await suite.setup.run(suite.step, files, signal, { timeoutMs, bails });
    return !result.timedOut && report.complete && failuresIn(report).every((key) => known.includes(key));
  }
}

const keyOf = ({ step }: MeasuredSuite, files: string[]): string => JSON.stringify([step, files.toSorted()]);

async function checkUnchanged(checker: TreeUnderTest, signal: AbortSignal): Promise<TypeCheck> {
  const { uses } = checker.workspace;
  const errors = await errorsIn(checker, signal);
  return { errors, isWarm: checker.workspace.uses === uses };
}

async function errorsIn({ workspace, snapshot }: TreeUnderTest, signal: AbortSignal): Promise<string[]> {
  if (!snapshot.profile.typecheck) return [];
  const { diagnostics, broken } = await checkTypes(workspace, snapshot, { signal, quick: true });
  const wordsOf = ({ file, code, message }: Diagnostic): string => `${file} ${code} ${message}`;
  return [...diagnostics.map(wordsOf), ...(broken ? ["broken"] : [])];
}

/** Whole files are run, since a later test may be the one to see what an earlier one has left. */
export function filesBySuite(witnesses: readonly Runner[]): [MeasuredSuite, string[]][] {
  const filesOf = (suite: MeasuredSuite): string[] =>
    witnesses.flatMap((each) => (each.suite === suite ? each.file : []));
  return [...new Set(witnesses.map(({ suite }) => suite))].map((suite) => [suite, [...new Set(filesOf(suite))]]);
}
