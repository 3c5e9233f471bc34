import { listSome } from "../core/base/text";
import type { Diagnostic, TestFailure } from "../core/model/verdict";
import { knowBase, resultsOnBase } from "./baseline";
import { flawlessBase, readBaseline, type Baseline } from "./baseline-cache";
import type { GateContext } from "./context";
import type { Outcome } from "./outcome";
import { FEEDBACK_LINES, toFeedback } from "./output";
import { Parts } from "./parts";
import { isWithin } from "./paths";
import { prepareIfStale } from "./prepare";
import { describeFailures, toFailure } from "./suites/feedback";
import { runTestCommand, testsOutcome, type TestTally } from "./suites/stage";
import { TreeUnderTest } from "./tree-under-test";
import { checkTypeStage } from "./type-stage";

/** The workspace must hold the snapshot's tree. `path` is a file or a folder, from the repository's root. */
export interface ProbeRequest extends GateContext {
  path?: string;
  /** Count what fails on the base too. The base is then never checked. */
  absolute?: boolean;
}

export interface TypeProbe {
  passed: boolean;
  /** The errors that the change introduced. */
  errors: Diagnostic[];
  feedback: string;
}

export interface TestProbe {
  passed: boolean;
  ran: number | null;
  failed: TestFailure[];
  feedback: string;
}

/** Settings reach every test without being imported by any. */
const AFFECTS_EVERY_TEST = /(^|\/)(package\.json|[tj]sconfig[^/]*\.json|[^/]*(\.config|setup[^/]*)\.[cm]?[jt]sx?)$/;

/** The agent's `run_type_check`. */
export async function probeTypes(request: ProbeRequest): Promise<TypeProbe> {
  const { answers, ...joined } = await inEachPackage(request, "typecheck", checkTypesOf);
  return { ...joined, errors: answers.flatMap(({ errors }) => errors) };
}

async function checkTypesOf(underTest: TreeUnderTest, request: ProbeRequest): Promise<TypeProbe> {
  const isWanted = under(request.path);
  if (![...underTest.files.keys()].some(isWanted)) return { ...noSuchPath(request), errors: [] };
  const { baseline, unprepared } = await begin(underTest, request);
  if (unprepared) return { ...answer(unprepared), errors: [] };

  const { outcome, introduced, report } = await checkTypeStage(underTest, baseline.types, isWanted);
  if ((outcome.fault && introduced.length === 0) || underTest.snapshot.profile.prepare.length > 0)
    await tidyUp(underTest);
  const { passed, feedback } = answer(outcome);
  const scoped = passed && request.path !== undefined;
  const checked = new Set(report?.checkedFiles ?? underTest.touchedPaths);
  const unseen = underTest.touchedPaths.filter(
    (path) => /\.[cm]?tsx?$/.test(path) && isWanted(path) && underTest.files.has(path) && !checked.has(path),
  );
  const gap = passed && unseen.length > 0 ? [`It doesn't cover ${listSome(unseen)}.`] : [];
  return {
    passed,
    errors: introduced,
    feedback: toFeedback([scoped ? `No new type errors in ${request.path}.` : feedback, ...gap]),
  };
}

/** The agent's `run_tests`: the tests under `path`, or else those that the change may affect. */
export async function probeTests(request: ProbeRequest): Promise<TestProbe> {
  const { answers, ...joined } = await inEachPackage(request, "test", runChosenTests);
  const counts = answers.flatMap(({ ran }) => ran ?? []);
  const ran = counts.length > 0 ? counts.reduce((sum, each) => sum + each) : null;
  return { ...joined, ran, failed: answers.flatMap(({ failed }) => failed) };
}

async function runChosenTests(underTest: TreeUnderTest, request: ProbeRequest): Promise<TestProbe> {
  const nothing = { ran: null, failed: [] };
  if (!request.snapshot.profile.test)
    return { ...nothing, passed: false, feedback: "The project has no test command." };
  const wanted = request.path === undefined ? null : [...underTest.files.keys()].filter(under(request.path));
  if (wanted?.length === 0) return { ...noSuchPath(request), ...nothing };
  const { baseline, unprepared } = await begin(underTest, request);
  if (unprepared) return { ...answer(unprepared), ...nothing };

  const isEmpty = (tally: TestTally): boolean => tally.ran === 0 && tally.results.length === 0 && !tally.isRed;
  let tally = wanted && (await runTestCommand(underTest, baseline.tests, wanted));
  // Given a source file, the tests meant are those of that file.
  if (!tally || isEmpty(tally)) {
    const changed = underTest.touchedPaths;
    const all = !wanted && (changed.length === 0 || changed.some((path) => AFFECTS_EVERY_TEST.test(path)));
    tally = await runTestCommand(
      underTest,
      baseline.tests,
      all ? undefined : [...(await underTest.importGraph()).above(wanted ?? changed)],
    );
    if (!wanted && !all && isEmpty(tally)) tally = await runTestCommand(underTest, baseline.tests);
  }
  await tidyUp(underTest);
  const outcome = testsOutcome(tally, 0);
  const found = { ran: tally.ran, failed: tally.introduced.map(toFailure) };
  if (wanted && outcome.check.outcome === "not_run")
    return {
      ...found,
      passed: false,
      feedback: toFeedback([`No test is in ${request.path} or imports it. Leave out the path.`]),
    };
  // A test that is red on the base doesn't fail the gate, but making it pass may be the very task.
  const old = outcome.fault ? [] : describeFailures(tally.preexisting, FEEDBACK_LINES - 2);
  const files = [...new Set(tally.results.flatMap(({ file }) => file ?? []))];
  const touched = new Set(underTest.touchedPaths);
  const ownFirst = files.toSorted((a, b) => Number(touched.has(b)) - Number(touched.has(a)));
  const hasMore = resultsOnBase(baseline).some(
    ({ file }) => file && underTest.files.has(file) && !files.includes(file),
  );
  const ran = `It ran ${listSome(ownFirst)}.${hasMore ? " The project's other tests run when you finish." : ""}`;
  return { ...found, ...answer(outcome, [...(files.length > 0 ? [ran] : []), ...old]) };
}

/** Generates what the project's code needs, such as a Prisma client, so that a command finds what the checks do. */
export async function generate(context: GateContext): Promise<void> {
  const underTest = await TreeUnderTest.open(context);
  const baseline = (await readBaseline(context)) ?? flawlessBase(context.snapshot.profile);
  // The agent may be halfway through an edit, so a failure here is left for a check to report.
  if (await prepareIfStale(underTest, baseline)) await tidyUp(underTest);
}

async function begin(
  underTest: TreeUnderTest,
  { absolute }: ProbeRequest,
): Promise<{ baseline: Baseline; unprepared: Outcome | null }> {
  let baseline = absolute ? flawlessBase(underTest.snapshot.profile) : await readBaseline(underTest.context);
  if (!baseline || baseline.stoppedAfter) {
    ({ baseline } = await knowBase(underTest.context, { whole: true }));
    await underTest.load();
  }
  const prepared = await prepareIfStale(underTest, baseline);
  if (prepared?.fault) await tidyUp(underTest);
  return { baseline, unprepared: prepared?.fault ? prepared : null };
}

/** What a check left behind would pass for the agent's own work. Ignored files can't, and may stay. */
async function tidyUp(underTest: TreeUnderTest): Promise<void> {
  const { checkout } = underTest.workspace;
  const own = new Set(underTest.touchedPaths);
  const strays = (await checkout.changedPaths()).filter((path) => !own.has(path));
  if (strays.length === 0 && (await underTest.rewrittenFiles()).length === 0) return;
  const holdsStray = (path: string): boolean => strays.some(under(path));
  await underTest.restore((await checkout.untrackedPaths()).filter((path) => !holdsStray(path)));
}

function under(folder = "."): (path: string) => boolean {
  return (path) => isWithin(folder, path);
}

function answer({ check, fault }: Outcome, more: string[] = []): { passed: boolean; feedback: string } {
  const passed = !fault && check.outcome !== "not_run";
  return { passed, feedback: toFeedback([check.message, ...(fault?.details ?? more)]) };
}

function noSuchPath({ path }: ProbeRequest): { passed: false; feedback: string } {
  return {
    passed: false,
    feedback: toFeedback([`There is no file at ${path}. Give a path from the repository's root, or none.`]),
  };
}

interface Answer {
  passed: boolean;
  feedback: string;
}

/** Probes with the project's commands, and then each package that the gate would check by its own. */
async function inEachPackage<T extends Answer>(
  request: ProbeRequest,
  check: "typecheck" | "test",
  probe: (underTest: TreeUnderTest, request: ProbeRequest) => Promise<T>,
): Promise<Answer & { answers: T[] }> {
  const { path } = request;
  const underTest = await TreeUnderTest.open(request);
  const parts = await partsBeside(underTest);
  try {
    const wanted =
      path === undefined ? underTest.touchedPaths : [...underTest.files.keys()].filter((file) => isWithin(path, file));
    const others: { folder: string; request: ProbeRequest }[] = [];
    for (const folder of await parts.affectedBy(wanted)) {
      const part =
        path === undefined || isWithin(folder, path) || isWithin(path, folder) ? await parts.open(folder) : null;
      if (part?.context.snapshot.profile[check])
        others.push({ folder, request: { ...part.context, path, absolute: request.absolute === true || part.isNew } });
    }

    const isAllElsewhere = path !== undefined && others.some(({ folder }) => isWithin(folder, path));
    const answers = isAllElsewhere ? [] : [await probe(underTest, request)];
    for (const { folder, request: there } of others) {
      const other = await TreeUnderTest.open(there);
      if (other.workspace !== underTest.workspace) await other.load();
      const answer = await probe(other, there);
      answers.push({ ...answer, feedback: `In ${folder}: ${answer.feedback}` });
    }
    const faultsFirst = answers.toSorted((a, b) => Number(a.passed) - Number(b.passed));
    return {
      answers,
      passed: answers.every(({ passed }) => passed),
      feedback: toFeedback(faultsFirst.map(({ feedback }) => feedback)),
    };
  } finally {
    parts.dispose();
  }
}

/** Nothing has run yet, so it is the base that tells what the project's commands cover. */
export async function partsBeside(underTest: TreeUnderTest): Promise<Parts> {
  const { typecheck, test } = underTest.snapshot.profile;
  const baseline = await readBaseline(underTest.context);
  return Parts.beside({
    underTest,
    steps: { types: await underTest.steps(typecheck), tests: await underTest.steps(test), checks: [] },
    compiled: baseline?.types?.checkedFiles ?? null,
    testFiles: baseline?.tests.flatMap(({ report }) => report?.files ?? []) ?? [],
  });
}
