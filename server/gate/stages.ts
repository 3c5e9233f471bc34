import type { DiagnosticChanges } from "../compiler/compare";
import type { TypeReport } from "../compiler/report";
import { UserFacingError } from "../core/base/errors";
import { MIGRATIONS_CHECK } from "../core/model/services";
import type { Done } from "../core/model/task";
import type { Finding } from "../core/model/verdict";
import type { ShellStep } from "../repository/profile/scripts";
import { resultsOnBase, type KnownBase } from "./baseline";
import { checkAcceptance } from "./checks/acceptance";
import { checkLockfile } from "./checks/lockfile";
import { checkOutside, type OutsideCheck } from "./checks/outside";
import { checkCommands } from "./checks/stage";
import { migrationsCheck } from "./migrations/check";
import { notRun, type Outcome } from "./outcome";
import { runPrepare } from "./prepare";
import { whyMostCannotLoad } from "./suites/feedback";
import { hasRun } from "./suites/report";
import { runTestCommand, testsOutcome, type TestTally } from "./suites/stage";
import type { TreeUnderTest } from "./tree-under-test";
import { checkTypeStage, NO_DIAGNOSTICS } from "./type-stage";
import { waitsForCode } from "./unchecked/causes";
import { whyUnresolved } from "./unresolved";

/** What a candidate must meet beside the profile's checks. */
export interface Demands {
  /** Null for a review, which has only the project's own checks. */
  done: Done | null;
  outside?: readonly OutsideCheck[];
  /** For a package whose schema the project's own checks have seen to. */
  skipsMigrations?: boolean;
}

/** All that the stages found. There is an outcome for every check, reached or not. */
export interface Examination {
  outcomes: Outcome[];
  steps: Record<"types" | "tests" | "checks", ShellStep[]>;
  types: DiagnosticChanges;
  typeReport: TypeReport | null;
  tests: TestTally | null;
  findings: Finding[];
}

/**
 * Runs the checks, cheapest first, up to the first red one and no further than the base was checked. It may leave any
 * files checked out. `meanwhile` is called once the compiler is at work, so that it doesn't delay the compiler's start.
 */
export async function runStages(
  underTest: TreeUnderTest,
  { baseline, unfit }: KnownBase,
  { done, outside = [], skipsMigrations }: Demands,
  meanwhile?: () => void,
): Promise<Examination> {
  const { profile } = underTest.snapshot;
  const steps = {
    types: await underTest.steps(profile.typecheck),
    tests: await underTest.steps(profile.test),
    checks: [],
  };
  const found: Examination = {
    outcomes: [],
    steps,
    types: NO_DIAGNOSTICS,
    typeReport: null,
    tests: null,
    findings: [],
  };
  const stage = async (name: string, run: () => Promise<Outcome>): Promise<void> => {
    if (found.outcomes.some(({ check }) => check.name === baseline.stoppedAfter)) return;
    const red = found.outcomes.find(({ fault }) => fault);
    found.outcomes.push(red ? notReached(name, red) : await run());
  };
  // A change may mend an unfit base. One that leaves it as it was is not at fault, and can't be judged either.
  const refuseIf = (stillUnfit: boolean): void => {
    if (unfit && stillUnfit) throw new UserFacingError("environment", unfit);
  };

  const goesOn = baseline.unfit !== null && unfit === null;
  const excused = (name: string): Outcome =>
    notRun(name, `It can't run, as on the base.${profile.acceptBase ? " A person has accepted that." : ""}`);

  await underTest.load();
  found.outcomes.push(...checkLockfile(underTest, baseline));
  if (profile.prepare.length > 0) await stage("prepare", () => runPrepare(underTest, baseline));
  if (meanwhile) setImmediate(meanwhile);
  await stage("types", async () => {
    const { outcome, findings, report, ...types } = await checkTypeStage(underTest, baseline.types);
    const stillBroken =
      Boolean(baseline.types?.broken) &&
      outcome.fault !== null &&
      types.introduced.length + types.preexisting.length === 0;
    refuseIf(stillBroken);
    found.typeReport = report;
    if (goesOn && stillBroken) return excused("types");
    refuseIf(unfit !== null && (await whyUnresolved(underTest, types.preexisting)) !== null);
    Object.assign(found, { types, findings });
    return outcome;
  });
  const checkMigrations = !skipsMigrations && (await migrationsCheck(underTest, baseline));
  if (checkMigrations) {
    await stage(MIGRATIONS_CHECK, async () => {
      const { outcome, findings } = await checkMigrations();
      found.findings.push(...findings);
      return outcome;
    });
  }
  await stage("tests", async () => {
    if (!profile.test) return notRun("tests", "The project has no test command.");
    const tests = (found.tests = await runTestCommand(underTest, baseline.tests));
    const files = new Set(tests.results.map(({ file }) => file)).size;
    const noneRan = !tests.ran && tests.silentPasses === 0 && tests.redSteps.length > 0;
    refuseIf(!tests.isRed && (noneRan || whyMostCannotLoad(tests.results, files) !== null));
    const ranOnBase = resultsOnBase(baseline).filter(hasRun).length;
    if (goesOn && !tests.isRed && !tests.ran && tests.silentPasses + ranOnBase === 0) return excused("tests");
    return testsOutcome(tests, ranOnBase, tests.ran ? undefined : await waitsForCode(underTest));
  });
  for (const [name, command] of Object.entries(profile.checks)) {
    await stage(name, async () => {
      underTest.announce(`Running ${name}`);
      const steps = await underTest.stepsOfCheck(name, command);
      found.steps.checks.push(...steps);
      return checkCommands(underTest, { name, stage: "checks", steps, base: baseline.checks[name] ?? [] });
    });
  }
  if (done?.kind === "accept") {
    found.steps.checks.push(...(await underTest.steps(done.command)));
    await stage("accept", () => checkAcceptance(underTest, done.command));
  }
  for (const check of outside) await stage(check.name, () => checkOutside(underTest, check));
  return found;
}

/** The outcomes of a change that is refused before anything runs. */
export function notStarted({ snapshot }: TreeUnderTest, { done, outside = [] }: Demands, refusal: Outcome): Outcome[] {
  const last = done?.kind === "accept" ? ["accept"] : done?.kind === "expect" ? ["proof"] : [];
  const names = [
    "types",
    "tests",
    ...Object.keys(snapshot.profile.checks),
    ...last,
    ...outside.map(({ name }) => name),
  ];
  return [refusal, ...names.map((name) => notReached(name, refusal))];
}

function notReached(name: string, red: Outcome): Outcome {
  return notRun(name, `Not reached, because the ${red.check.name} check failed.`);
}
