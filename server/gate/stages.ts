import { UserFacingError } from "../run/errors";
import type { Done } from "../run/task";
import type { Finding } from "../run/verdict";
import { resultsOnBase, type KnownBase } from "./baseline";
import { checkAcceptance } from "./checks/acceptance";
import { checkOutside, type OutsideCheck } from "./checks/outside";
import { checkCommands } from "./checks/stage";
import { failed, notRun, type Outcome } from "./outcome";
import { prepare } from "./prepare";
import { prove } from "./proof";
import { checkReach } from "./reach";
import { whyMostCannotLoad } from "./tests/feedback";
import { hasRun } from "./tests/report";
import { runTests, testsOutcome, type TestTally } from "./tests/stage";
import type { Trial } from "./trial";
import { checkTypeStage, NO_DIAGNOSTICS } from "./type-stage";
import type { DiagnosticChanges } from "./types/compare";
import { whyUnresolved } from "./unresolved";

/** What a candidate must meet beside the profile's checks. */
export interface Demands {
  /** Null for a review, which has only the project's own checks. */
  done: Done | null;
  outside?: readonly OutsideCheck[];
}

/** All that the stages found. There is an outcome for every check, reached or not. */
export interface Examination {
  outcomes: Outcome[];
  types: DiagnosticChanges;
  tests: TestTally | null;
  proven: string[];
  findings: Finding[];
}

/** Cheapest first, up to the first red one. It may leave any files checked out. */
export async function runStages(
  trial: Trial,
  { baseline, unfit }: KnownBase,
  { done, outside = [] }: Demands,
): Promise<Examination> {
  const { profile } = trial.snapshot;
  const found = nothingFound();
  const stage = async (name: string, run: () => Promise<Outcome>): Promise<void> => {
    const red = found.outcomes.find(({ fault }) => fault);
    found.outcomes.push(red ? notReached(name, red) : await run());
  };
  // A change may mend an unfit base. One that leaves it as it was is not at fault, and can't be judged either.
  const refuseIf = (stillUnfit: boolean): void => {
    if (unfit && stillUnfit) throw new UserFacingError("environment", unfit);
  };

  const isAccepted = baseline.unfit !== null && unfit === null;
  const excused = (name: string): Outcome => notRun(name, "It can't run, as on the base. A person has accepted that.");

  const unreached = await checkReach(trial, baseline, done);
  await trial.load();
  if (profile.prepare.length > 0) await stage("prepare", () => prepare(trial, baseline));
  await stage("types", async () => {
    const { outcome, findings, ...types } = await checkTypeStage(trial, baseline.types);
    const stillBroken =
      Boolean(baseline.types?.broken) &&
      outcome.fault !== null &&
      types.introduced.length + types.preexisting.length === 0;
    refuseIf(stillBroken);
    if (isAccepted && stillBroken) return excused("types");
    refuseIf(unfit !== null && (await whyUnresolved(trial, types.preexisting)) !== null);
    Object.assign(found, { types, findings });
    return outcome;
  });
  await stage("tests", async () => {
    if (!profile.test) return notRun("tests", "The project has no test command.");
    const tests = (found.tests = await runTests(trial, baseline.tests));
    const files = new Set(tests.results.map(({ file }) => file)).size;
    const noneRan = !tests.ran && tests.silentPasses === 0 && tests.redSteps > 0;
    refuseIf(!tests.isRed && (noneRan || whyMostCannotLoad(tests.results, files) !== null));
    const ranOnBase = resultsOnBase(baseline).filter(hasRun).length;
    if (isAccepted && !tests.isRed && !tests.ran && tests.silentPasses + ranOnBase === 0) return excused("tests");
    return testsOutcome(tests, ranOnBase);
  });
  for (const [name, command] of Object.entries(profile.checks)) {
    await stage(name, async () => {
      trial.announce(`Running ${name}`);
      return checkCommands(trial, {
        name,
        stage: "checks",
        steps: await trial.stepsOfCheck(name, command),
        base: baseline.checks[name] ?? [],
      });
    });
  }
  if (done?.kind === "accept") await stage("accept", () => checkAcceptance(trial, done.command));
  for (const check of outside) await stage(check.name, () => checkOutside(trial, check));

  const isGreen = found.outcomes.every(({ fault }) => !fault);
  if (isGreen && found.tests) {
    const { proven, outcome } = await prove(trial, baseline, found.tests, done?.kind === "expect");
    found.proven = proven;
    if (done?.kind === "expect" || proven.length > 0) found.outcomes.push(outcome);
  } else if (done?.kind === "expect") {
    found.outcomes.push(notRun("proof", "Not reached."));
  }
  if (!found.outcomes.some(({ checked }) => checked)) found.outcomes.push(nothingChecked());
  else if (unreached) found.outcomes.push(unreached);
  return found;
}

/** For a change that is refused before anything runs. */
export function notStarted({ snapshot }: Trial, { done, outside = [] }: Demands, refusal: Outcome): Examination {
  const last = done?.kind === "accept" ? ["accept"] : done?.kind === "expect" ? ["proof"] : [];
  const names = [
    "types",
    "tests",
    ...Object.keys(snapshot.profile.checks),
    ...last,
    ...outside.map(({ name }) => name),
  ];
  return { ...nothingFound(), outcomes: [refusal, ...names.map((name) => notReached(name, refusal))] };
}

function nothingFound(): Examination {
  return { outcomes: [], types: NO_DIAGNOSTICS, tests: null, proven: [], findings: [] };
}

function notReached(name: string, red: Outcome): Outcome {
  return notRun(name, `Not reached, because the ${red.check.name} check failed.`);
}

function nothingChecked(): Outcome {
  return failed("change", "No check vouches for this change: each found nothing to run, or fails as on the base.", {
    stage: "checks",
    identities: ["nothing checked"],
    details: ["Add a test that the test command runs, or make one of the failing checks pass."],
  });
}
