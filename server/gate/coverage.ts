import { count, listSome } from "../core/base/text";
import type { Coverage } from "../core/model/coverage";
import { purposeOf } from "../repository/profile/programs";
import type { ShellStep } from "../repository/profile/scripts";
import { FILL_SUBMODULES } from "../repository/submodules";
import { includedFiles, WORKTREE_INCLUDE } from "../repository/worktree-include";
import { resultsOnBase } from "./baseline";
import type { Baseline } from "./baseline-cache";
import type { GateContext } from "./context";
import { servicesCoverage } from "./migrations/on-base";
import { isSideShow, isSource, isWithin } from "./paths";
import { isFailure } from "./suites/report";
import { isSuite } from "./suites/run-suite";
import { isSilentRunner, TestTally } from "./suites/stage";
import { TreeUnderTest } from "./tree-under-test";
import { gapOfCommand, gapsOfTests } from "./unchecked/failing";
import { byCause, distinct, splitDeclared, whatHappened, type Gap } from "./unchecked/gap";
import { gapsOfLeftOut } from "./unchecked/left-out";
import { surveyOf, type Survey } from "./unchecked/survey";

const IN_SETTINGS = "on the project's page or in holdpoint.json";

/** What a change to this base could be checked for. It looks for the gate's own gaps, as if every source had changed. */
export async function coverageOf(context: GateContext, baseline: Baseline): Promise<Coverage> {
  const underTest = await TreeUnderTest.open(context);
  const { base, profile } = context.snapshot;
  const sources = [...underTest.files.keys()].filter(
    (path) => isWithin(profile.root, path) && isSource(path) && !isSideShow(path),
  );
  const survey = await surveyOf(underTest, sources);
  const services = servicesCoverage(context, baseline.database);
  const lacking = [...(await uncopiedFiles(context)), ...absentFiles(survey), ...services.gaps];
  // No change is judged on such a base. What a workspace lacks may be why it is unfit.
  if (baseline.stoppedAfter) return { commit: base, covered: [], gaps: lacking };

  const steps = await underTest.steps(profile.test);
  const tally = tallyOf(baseline, steps);
  const { open, declared } = splitDeclared(await gapsOfChecks(survey, baseline, steps, tally), profile.elsewhere ?? []);
  return {
    commit: base,
    covered: [
      ...typesCovered(baseline),
      ...testsCovered(survey, tally, sources),
      ...services.covered,
      ...Object.keys(baseline.checks).map((name) => `The check ${name} runs on every change.`),
      ...(declared.length > 0 ? [`Left to run elsewhere, as the project has declared: ${listSome(declared)}.`] : []),
    ],
    gaps: [
      ...lacking,
      ...absentChecks(survey, sources),
      ...outsideTypeCheck(survey, baseline, sources),
      ...byCause(open).map((gaps) => ({ what: `${whatHappened(gaps)}.`, action: gaps[0]?.cause ?? "" })),
    ],
  };
}

/** The base's own results, in the form that a change's have. */
function tallyOf(baseline: Baseline, steps: readonly ShellStep[]): TestTally {
  const tally = new TestTally(steps.some(isSuite));
  tally.results.push(...resultsOnBase(baseline));
  tally.preexisting.push(...tally.results.filter(isFailure));
  for (const [index, step] of steps.entries()) {
    const { report, problem, exitCode, complaints = [] } = baseline.tests[index] ?? {};
    for (const file of report?.files ?? []) tally.files.set(file, step);
    if (report?.files.length === 0 && report.results.length > 0) tally.stalledRunners.push(step);
    if (isSilentRunner(step, steps)) {
      tally.silentRunners.push(step);
      if (exitCode === 0) tally.silentPasses++;
    }
    if (report ? problem === "no_report" : exitCode) tally.redSteps.push(redStep(step, complaints));
  }
  return tally;
}

function redStep(step: ShellStep, complaints: readonly string[]): TestTally["redSteps"][number] {
  return { step, output: [`$ ${step.text}`, ...complaints].join("\n"), altered: false };
}

async function gapsOfChecks(survey: Survey, baseline: Baseline, steps: ShellStep[], tally: TestTally): Promise<Gap[]> {
  const { underTest } = survey;
  const gaps = await gapsOfTests(survey, tally);
  for (const red of tally.redSteps)
    gaps.push(...(await gapOfCommand(survey, red, tally.silentRunners.includes(red.step))));
  const checks: ShellStep[] = [];
  for (const [name, command] of Object.entries(underTest.snapshot.profile.checks)) {
    for (const [index, step] of (await underTest.steps(command)).entries()) {
      const record = baseline.checks[name]?.[index];
      checks.push(step);
      if (record?.exitCode && !record.listed)
        gaps.push(...(await gapOfCommand(survey, redStep(step, record.complaints), false)));
    }
  }
  const died = tally.redSteps.map(({ step }) => step).filter(isSuite);
  const files = new Set(tally.files.keys());
  const ran = {
    steps: [...steps, ...checks],
    checks,
    files,
    unreported: [...tally.silentRunners, ...tally.stalledRunners, ...died],
  };
  return [...gaps, ...(await gapsOfLeftOut(survey, ran))];
}

function typesCovered({ types }: Baseline): string[] {
  if (!types || types.broken) return [];
  return [
    types.checkedFiles ? `The compiler checks ${count(types.checkedFiles.length, "file")}.` : "The type check runs.",
  ];
}

function testsCovered({ reach }: Survey, tally: TestTally, sources: readonly string[]): string[] {
  const passing = tally.results.filter(({ status }) => status === "passed");
  const files = distinct(passing.flatMap(({ file }) => file ?? []));
  const imported = reach.graph.below(files);
  const reached = sources.filter((path) => imported.has(path)).length;
  const silent = tally.silentRunners.filter((step) => !tally.redSteps.some((red) => red.step === step));
  return [
    ...(passing.length > 0
      ? [
          `${count(passing.length, "passing test")} in ${count(files.length, "file")}, with imports that reach ${reached} of ${count(sources.length, "source file")}.`,
        ]
      : []),
    ...silent.map((step) => `\`${step.text}\` passes${purposeOf(step) === "test" ? ", but lists no tests" : ""}.`),
  ];
}

function absentChecks({ underTest }: Survey, sources: readonly string[]): Coverage["gaps"] {
  const { typecheck, test, elsewhere } = underTest.snapshot.profile;
  const isTyped = sources.some((path) => /\.[cm]?tsx?$/.test(path));
  return [
    ...(isTyped && !typecheck ? [{ what: "No type check runs.", action: `Give its command ${IN_SETTINGS}.` }] : []),
    ...(!test && !elsewhere?.includes("test")
      ? [{ what: "No tests run.", action: `Add a \`test\` script, or give the command ${IN_SETTINGS}.` }]
      : []),
  ];
}

/** A package that the compiler never enters is checked with its own commands, once a change bears on it. */
function outsideTypeCheck({ reach }: Survey, { types }: Baseline, sources: readonly string[]): Coverage["gaps"] {
  const checked = new Set(types?.checkedFiles);
  const entered = new Set([...checked].map((path) => reach.homeOf(path)));
  const outside = sources.filter(
    (path) => /(?<!\.d)\.[cm]?tsx?$/.test(path) && !checked.has(path) && entered.has(reach.homeOf(path)),
  );
  if (outside.length === 0) return [];
  return [
    {
      what: `The type check leaves out ${listSome(outside, 3)}.`,
      action: "Add what is missing to a tsconfig that it uses.",
    },
  ];
}

async function uncopiedFiles({ workspace, snapshot }: GateContext): Promise<Coverage["gaps"]> {
  const named = await includedFiles(workspace.clone.repository);
  const copy = named.filter((path) => !snapshot.profile.copy?.includes(path));
  if (copy.length === 0) return [];
  const what = `${WORKTREE_INCLUDE} names ${count(copy.length, "ignored file")} that the checks don't get: ${listSome(copy, 10)}.`;
  const action =
    "Confirm the copy on the project's page. A test that the agent writes can read it, so lend no production secret.";
  return [{ what, action, copy }];
}

function absentFiles({ around }: Survey): Coverage["gaps"] {
  const pointers = [...around.filtered].flatMap(([path, filter]) => (filter === "lfs" ? path : []));
  return [
    ...(around.submodules.length > 0
      ? [
          {
            what: `A workspace lacks the submodule at ${listSome(around.submodules, 3)}.`,
            action: FILL_SUBMODULES,
          },
        ]
      : []),
    ...(pointers.length > 0
      ? [
          {
            what: `A workspace has only the Git LFS pointer of ${listSome(pointers, 3)}.`,
            action: "Run `git lfs pull` in your checkout.",
          },
        ]
      : []),
  ];
}
