import { parseScript } from "../compiler/syntax/nodes";
import { count, listSome } from "../core/base/text";
import { testCalls } from "../findings/declared-tests";
import { pairUp } from "../findings/pairing";
import { isTestFile } from "../findings/test-files";
import type { FileContent } from "../repository/clone";
import type { Baseline } from "./baseline-cache";
import { judgeCommand, transcript } from "./checks/command";
import { failed, passed, type Outcome } from "./outcome";
import { isCode, isInert } from "./paths";
import { runPrepare } from "./prepare";
import { Reach } from "./reach";
import { couldName, readDeclarations, type WrittenTest } from "./suites/declarations";
import { assertsSomething, type Bearing } from "./suites/real-assertions";
import { isFailure, testKey, unloadedFiles, type TestResult } from "./suites/report";
import { isSuite, runSuite } from "./suites/run-suite";
import { isSilentRunner, stepsFor, type TestTally } from "./suites/stage";
import { baseResults } from "./suites/suite";
import { timeoutAfter, type TreeUnderTest } from "./tree-under-test";
import { checkTypeStage } from "./type-stage";

type NamedTest = Pick<TestResult, "file" | "name">;

export interface Proof {
  /** The names of the tests that fail on the base's source and pass on the candidate's. */
  proven: string[];
  /** The tests that fail there and pass here too, but assert nothing about the changed code. */
  hollow: string[];
  testFiles: string[];
  output: string;
}

/** Puts the candidate's tests on the base's source, and sees which fail there. It leaves other files checked out. */
export async function prove(
  underTest: TreeUnderTest,
  baseline: Baseline,
  tally: TestTally,
  required: boolean,
): Promise<Proof> {
  const reported = new Set(tally.results.map(({ file }) => file));
  // Whatever its name, a file that a runner ran is a test.
  const testPaths = underTest.touchedPaths.filter((path) => isTestFile(path) || reported.has(path));
  const testFiles = testPaths.filter((path) => underTest.files.has(path));
  const unsteady = new Set([...tally.flaky, ...baseline.tests.flatMap(({ flaky }) => flaky)]);
  const steady = (test: TestResult): boolean => !unsteady.has(testKey(test));
  const changesSource = underTest.touchedPaths.length > testPaths.length;
  // The baseline has shown these failing already. One in an edited file may have been bent to pass, and is tried again.
  const mended = [...tally.fixed, ...loadedAtLast(underTest, baseline, tally)].filter(
    (test) => changesSource && steady(test) && !testFiles.includes(test.file ?? ""),
  );
  const proven = mended.map(({ name }) => name);
  const hollow: string[] = [];
  let output = "";

  const toRun = testFiles.filter((file) => reported.has(file) || tally.silentPasses > 0);
  if (changesSource && (toRun.length > 0 || (required && testFiles.length > 0))) {
    underTest.announce("Trying the new tests on the base's source");
    const old = await openWithOldSource(underTest, testPaths);
    await old.load();
    if (old.snapshot.profile.prepare.length > 0) await runPrepare(old, baseline);
    const run = await failingThere(underTest, old, baseline, tally, toRun);
    output = run.output;
    const failing: NamedTest[] = [
      ...run.failing.filter(steady),
      ...(run.silentFailure ? await writtenAnew(underTest) : []),
    ];
    if (run.silentFailure && failing.length === 0) failing.push(...testFiles.map((file) => ({ file, name: file })));
    const isReal = await assertionsOf(underTest, testFiles);
    for (const test of failing) (isReal(test) ? proven : hollow).push(test.name);
    if (required && proven.length === 0) proven.push(...(await rejectedByCompiler(underTest, old, baseline)));
  }
  return { proven, hollow, testFiles, output };
}

/** Tells the tests in these files that assert something about the changed code. */
async function assertionsOf(underTest: TreeUnderTest, files: readonly string[]): Promise<(test: NamedTest) => boolean> {
  const reach = await Reach.of(underTest);
  const affected = reach.graph.above(underTest.touchedPaths.filter((path) => !files.includes(path)));
  const scripts = new Map([...(await reach.read(files))].map(([path, text]) => [path, parseScript(path, text)]));
  // Data that the code reads can change what any module does.
  const changesData = underTest.touchedPaths.some((path) => !isCode(path) && !isInert(path) && !isTestFile(path));
  return ({ file, name }) => {
    const script = scripts.get(file ?? "");
    if (!script) return false;
    const bearingOf = (module: string): Bearing => {
      const targets = reach.graph.resolve(module, script.fileName);
      if (targets.length === 0) return "library";
      if (targets.some(isTestFile)) return "helper";
      return changesData || targets.some((path) => affected.has(path)) ? "changed" : "unaffected";
    };
    const bodies = testCalls(script).flatMap((test) => (couldName(test.name, name) && test.body) || []);
    // A test that is declared in a way of the project's own can only be judged by its whole file.
    return (bodies.length > 0 ? bodies : [script]).some((body) => assertsSomething(body, bearingOf));
  };
}

/** The passing tests of files that couldn't load on the base, as when the tests were written before the code. */
function loadedAtLast(underTest: TreeUnderTest, baseline: Baseline, { results }: TestTally): TestResult[] {
  const unloaded = baseline.tests.flatMap((record) => unloadedFiles(baseResults(underTest, record)));
  const files = new Set(unloaded.map(({ file }) => file));
  return results.filter(({ file, status }) => status === "passed" && files.has(file));
}

/** The base, with the candidate's tests, fixtures and snapshots, and the packages that they need. */
async function openWithOldSource(underTest: TreeUnderTest, paths: readonly string[]): Promise<TreeUnderTest> {
  const { clone } = underTest.workspace;
  const blobs = await clone.readFiles(underTest.snapshot.tree, paths);
  const files = paths.map((path): [string, FileContent | null] => {
    const bytes = blobs.get(path);
    const mode = underTest.files.get(path)?.mode;
    return [path, bytes ? { bytes, mode: mode === "100755" || mode === "120000" ? mode : "100644" } : null];
  });
  return underTest.with(underTest.snapshot.base, new Map(files));
}

async function failingThere(
  underTest: TreeUnderTest,
  old: TreeUnderTest,
  baseline: Baseline,
  tally: TestTally,
  files: readonly string[],
): Promise<{ failing: TestResult[]; silentFailure: boolean; output: string }> {
  const found = { failing: [] as TestResult[], silentFailure: false, output: "" };
  const steps = files.length > 0 ? await old.steps(old.snapshot.profile.test) : [];
  const passing = tally.results.filter(({ file, status }) => status === "passed" && files.includes(file ?? ""));
  for (const [index, step] of stepsFor(steps, baseline.tests, files)) {
    const base = baseline.tests[index];
    if (!isSuite(step)) {
      const verdict = await judgeCommand(old, step, base);
      found.output += verdict.output;
      found.silentFailure ||= verdict.fault !== null && isSilentRunner(step, steps) && tally.flaky.length === 0;
    } else {
      const { result, report } = await runSuite(old, step, {
        selection: { only: files },
        timeoutMs: timeoutAfter(base),
      });
      found.output += transcript(step, result);
      const { pairs, added } = pairUp(report.results, passing, [testKey]);
      found.failing.push(...pairs.filter(([there]) => isFailure(there)).map(([, here]) => here));

      // A file that needs the new code to load, or to end, fails as a whole. Only its new tests get the credit.
      const unloaded = unloadedFiles(report.results).map(({ file }) => file);
      const failedWhole = ({ file }: TestResult): boolean =>
        unloaded.includes(file) || (result.timedOut && !report.files.includes(file ?? ""));
      const passedBefore = baseResults(underTest, base).filter(({ status }) => status === "passed");
      found.failing.push(...pairUp(passedBefore, added.filter(failedWhole), [testKey, ({ name }) => name]).added);
    }
  }
  return found;
}

async function writtenAnew(underTest: TreeUnderTest): Promise<WrittenTest[]> {
  const { before, after } = await readDeclarations(underTest);
  return pairUp(before, after, [({ fingerprint }) => fingerprint]).added.filter(({ modifier }) => !modifier);
}

/** A test of types passes at run time on any source. It is the compiler that fails it. */
async function rejectedByCompiler(underTest: TreeUnderTest, old: TreeUnderTest, baseline: Baseline): Promise<string[]> {
  const [{ introduced }, anew, { after }] = await Promise.all([
    checkTypeStage(old, baseline.types),
    writtenAnew(underTest),
    readDeclarations(underTest),
  ]);
  const around = introduced.map(({ file, line }) =>
    after.findLast((test) => test.file === file && test.line <= (line ?? 0)),
  );
  return anew
    .filter((test) => around.some((other) => other?.file === test.file && other.line === test.line))
    .map(({ name }) => name);
}

/** It fails if nothing is proven. */
export function proofOutcome(proven: readonly string[], proofs: readonly Proof[]): Outcome {
  const output = proofs.map((proof) => proof.output).join("");
  const testFiles = [...new Set(proofs.flatMap((proof) => proof.testFiles))];
  const hollow = proofs.flatMap((proof) => proof.hollow).map((name) => `"${name}"`);
  if (proven.length > 0)
    return passed("proof", `${count(proven.length, "test")} failed on the base's source and passed now.`, output);
  if (hollow.length > 0) {
    const details = [
      "Call the new code, and assert on what it returns or does. It is not enough that it exists, or that its errors are caught.",
    ];
    const message = `No test proves the change: nothing is asserted about the new code in ${listSome(hollow, 3)}.`;
    return failed("proof", message, { stage: "checks", identities: ["unproven"], details }, output);
  }
  const message = "No test fails on the base's source and passes now.";
  const details = [
    testFiles.length > 0
      ? `The tests in ${listSome(testFiles)} pass without your change too, or are not run by the test command, so they don't prove it.`
      : "The change has no new test.",
    "Write a test of the expected behaviour that fails without your change to the source, in a file that the test command runs.",
  ];
  return failed("proof", message, { stage: "checks", identities: ["unproven"], details }, output);
}
