import { count, listSome } from "../../core/base/text";
import type { Finding } from "../../core/model/verdict";
import { isFixture } from "../../findings/test-files";
import { purposeOf } from "../../repository/profile/programs";
import { notRun, type Outcome } from "../outcome";
import type { Examined, Parts } from "../parts";
import { isSource, isWithin } from "../paths";
import { isSuite } from "../suites/run-suite";
import { causeOf } from "./causes";
import { gapOfCommand, gapsOfTests, whyStopped } from "./failing";
import { distinct, reportGaps, RUNS_ELSEWHERE, type Gap } from "./gap";
import { gapsOfLeftOut } from "./left-out";
import { surveyOf, type Survey } from "./survey";
import { gapsOfCoverage, gapsOfImports, type Covered } from "./uncovered";

/** Finds what a pass says nothing about. The first of `examined` is the project's own package. */
export async function findUnchecked(
  [main, ...others]: readonly [Examined, ...Examined[]],
  { ownerOf, refusals }: Pick<Parts, "ownerOf" | "refusals">,
): Promise<{ findings: Finding[]; lines: Outcome[] }> {
  const all = [main, ...others];
  const survey = await surveyOf(main.underTest);
  const gaps: Gap[] = [];
  for (const part of all)
    gaps.push(...(await gapsOfPart(part === main ? survey : await surveyOf(part.underTest), part)));

  const covered = coveredBy(survey, all, ownerOf);
  const tallies = all.flatMap(({ tests }) => tests ?? []);
  const died = tallies.flatMap(({ redSteps }) => redSteps).filter((red) => !red.hasReported && isSuite(red.step));
  // A file that ran on the base and no longer does has a finding of its own.
  const before = all.flatMap(({ baseline }) => baseline.tests.flatMap(({ report }) => report?.files ?? []));
  const leftOut = await gapsOfLeftOut(survey, {
    steps: covered.steps,
    checks: all.flatMap(({ steps }) => steps.checks),
    files: new Set([
      ...tallies.flatMap(({ files }) => [...files.keys()]),
      ...before.map((file) => main.underTest.pathOf(file)),
    ]),
    unreported: [
      ...tallies.flatMap((tally) => [...tally.silentRunners, ...tally.stalledRunners]),
      ...died.map(({ step }) => step),
    ],
  });
  const coverage = gapsOfCoverage(survey, covered, ownerOf);
  const refused = [...refusals].map(([folder, cause]) => ({
    subject: `The checks of ${folder}`,
    fate: "could not run",
    cause,
    changed: survey.reach.fromFolder(folder),
    path: `${folder}/package.json`,
  }));
  const isOpen = ({ path }: Gap): boolean => !refusals.has(ownerOf(path ?? "") ?? "");
  gaps.push(...refused, ...[...leftOut, ...coverage.gaps].filter(isOpen));

  const { findings, lines } = reportGaps(gaps, main.underTest.snapshot.profile.elsewhere ?? []);
  if (coverage.unseen.length === 0) return { findings, lines };
  const files = `${count(coverage.unseen.length, "changed file")}: ${listSome(coverage.unseen)}`;
  return { findings, lines: [...lines, notRun("change", `The type check and the tests leave out ${files}.`)] };
}

async function gapsOfPart(survey: Survey, { folder, outcomes, tests, types, typeReport }: Examined): Promise<Gap[]> {
  const { reach, around, scriptsOf } = survey;
  const ofTests = tests ? await gapsOfTests(survey, tests) : [];
  for (const red of tests?.redSteps ?? [])
    ofTests.push(...(await gapOfCommand(survey, red, Boolean(tests?.silentRunners.includes(red.step)))));
  const gaps = [...ofTests, ...(await gapsOfImports(survey, types.preexisting))];
  for (const { check, redSteps = [] } of outcomes) {
    // What a failed generator leaves missing shows in the checks that need it.
    if (check.name === "prepare") continue;
    for (const red of redSteps) gaps.push(...(await gapOfCommand(survey, red, false)));
  }

  const changed = (): string[] => reach.fromFolder(folder).filter(isSource);
  if (typeReport?.broken) {
    const cause = causeOf({ said: typeReport.output || typeReport.broken, folder }, around);
    gaps.push({ subject: "The type check", fate: "could not run here", cause, changed: changed() });
  }
  const isIdle = tests && tests.silentPasses === 0 && !tests.results.some(({ status }) => status === "passed");
  // A runner with no report may have passed most of its tests, though it failed.
  const hasTests = tests && (tests.results.length > 0 || tests.countedNoPass);
  if (isIdle && hasTests && !ofTests.some((gap) => gap.changed.length > 0)) {
    const stopped = tests.preexisting.find(({ asserted }) => !asserted);
    gaps.push({
      subject: folder === "." ? "The project's tests" : `The tests in ${folder}`,
      fate: "ran, but none passed",
      cause: stopped
        ? await whyStopped(survey, stopped)
        : `They all fail or are skipped: mend one that runs this code, or, ${RUNS_ELSEWHERE}.`,
      changed: changed(),
      scripts: distinct([...tests.files.values(), ...tests.silentRunners]).flatMap(scriptsOf),
    });
  }
  return gaps;
}

function coveredBy({ reach, packages }: Survey, all: readonly Examined[], ownerOf: Parts["ownerOf"]): Covered {
  const compiled = all.flatMap(({ typeReport }) => typeReport?.checkedFiles ?? []);
  const results = all.flatMap(({ tests }) => tests?.results ?? []);
  const passing = results.flatMap(({ file, status }) => (file && status === "passed" ? [file] : []));
  const ownersOf = (paths: readonly string[]): string[] => distinct(paths).flatMap((path) => ownerOf(path) ?? []);

  // A checker or a runner that lists no files is taken to cover the package that it runs in, and that package's members.
  const blind = all.flatMap(({ typeReport, steps, tests }) => [
    ...(typeReport && !typeReport.checkedFiles ? steps.types : []),
    ...(tests?.silentRunners ?? []),
  ]);
  const below = (cwd: string): string[] =>
    cwd === packages.top.folder
      ? packages.members.map(({ folder }) => folder).filter((folder) => isWithin(cwd, folder))
      : [];
  const trusted = new Set(blind.flatMap(({ cwd }) => [ownerOf(`${cwd}/`) ?? cwd, ...below(cwd)]));
  const steps = all.flatMap((part) => Object.values(part.steps).flat());
  // A command of the project's own may check anything in the package that it runs in. A linter vouches for no code.
  const own = all.flatMap((part) => part.steps.checks).filter((step) => !/lint|format/.test(purposeOf(step)));
  const visited = [packages.top.folder, ...ownersOf(own.map(({ cwd }) => `${cwd}/`))];
  return {
    folders: new Set([
      ...ownersOf([...compiled, ...passing].filter((path) => !isFixture(path))),
      ...trusted,
      ...visited,
    ]),
    typed: new Set(ownersOf(compiled)),
    trusted,
    compiled: new Set(compiled),
    tested: reach.graph.below(passing),
    steps,
  };
}
