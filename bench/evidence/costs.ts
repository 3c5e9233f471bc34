import { basename } from "node:path";
import { dependenciesFor } from "../../server/cli/open-repository";
import { UserFacingError } from "../../server/core/base/errors";
import { planMutants } from "../../server/gate/evidence/gather";
import { measureChange, type MeasuredChange } from "../../server/gate/evidence/measure-change";
import { Measurement, measureSuite } from "../../server/gate/evidence/measurement";
import type { Suite, TestSetup } from "../../server/gate/evidence/test-setup";
import { filesBySuite, Trials } from "../../server/gate/evidence/trial";
import { Clone } from "../../server/repository/clone";
import { git } from "../../server/repository/git";
import { resolveProfile } from "../../server/repository/profile/resolve";
import { Sandbox } from "../../server/sandbox/sandbox";
import { WorkspacePool } from "../../server/workspace/pool";
import { inTurns, millisecondsOf } from "../figures";
import type { Figure } from "./figure";

const ROUNDS = 5;
const MOST_MUTANTS = 12;
const TARGETS = { coverage: 1.3, mutant: 1.2 };
const { signal } = new AbortController();

/** What evidence costs for a repository's latest commit, against running the same tests with nothing added. */
export async function measureCosts(home: string, repository: string): Promise<Figure[]> {
  const pool = new WorkspacePool({ home, env: process.env, sandbox: await Sandbox.detect(home, process.env) });
  const clone = await Clone.open(home, repository);
  const [head = "", base = "", tree = ""] = (
    await git(repository, ["rev-parse", "HEAD", "HEAD^", "HEAD^{tree}"])
  ).split("\n");
  await clone.fetch(head);
  const dependencies = await dependenciesFor(clone, { base, tree }, true);
  const snapshot = { base, tree, dependencies, profile: await resolveProfile(clone, base) };
  const figures = await pool
    .withSpare(clone, (workspace) =>
      measureChange(
        { workspace, snapshot, signal },
        { seconds: 0, inTurn: (work) => work(signal) },
        async (measured) => [await costOfCoverage(measured), await costOfMutant(measured)],
      ),
    )
    .finally(() => pool.close());
  return figures.map((figure) => ({
    ...figure,
    name: `${basename(repository)} at ${head.slice(0, 7)}: ${figure.name}`,
  }));
}

function runPlainly(setup: TestSetup, { step }: Suite, only: string[]): Promise<unknown> {
  return setup.run(step, only, signal, { timeoutMs: 600_000 });
}

/** With the reading of the recordings, and their mapping to the source. */
async function costOfCoverage({ files, ground }: MeasuredChange): Promise<Figure> {
  const runAll = async (isMeasured: boolean): Promise<void> => {
    const measurement = new Measurement({ files: [...files], unmeasured: [] });
    for (const setup of ground.setups) {
      const related = [...setup.related.keys()];
      for (const suite of setup.suites) {
        if (isMeasured) await measurement.add(await measureSuite(setup, suite, files, signal));
        else await runPlainly(setup, suite, related);
      }
    }
  };
  const time = async (isMeasured: boolean): Promise<number> => {
    await ground.tidy();
    return millisecondsOf(() => runAll(isMeasured));
  };
  const [baselineMs = NaN, measuredMs = NaN] = await inTurns([false, true], ROUNDS, time, 0);
  return { name: "coverage", baselineMs, measuredMs, target: TARGETS.coverage };
}

/** The mean of those that count, with all that they cost: type checks, rejected mutants and runs with no fault. */
async function costOfMutant(measured: MeasuredChange): Promise<Figure> {
  const planned = planMutants(measured);
  // This one starts the compiler.
  if (planned[0]) await new Trials(measured.ground).run(planned[0], signal);
  const trials = new Trials(measured.ground);
  const total = { baselineMs: 0, measuredMs: 0, counted: 0 };
  for (const each of planned) {
    if (total.counted === MOST_MUTANTS) break;
    const began = performance.now();
    const outcome = await trials.run(each, signal);
    total.measuredMs += performance.now() - began;
    if (outcome === "rejected") continue;
    await measured.ground.tidy();
    total.counted++;
    total.baselineMs += await millisecondsOf(async () => {
      for (const [suite, only] of filesBySuite(each.witnesses)) await runPlainly(suite.setup, suite, only);
    });
  }
  const { baselineMs, measuredMs, counted } = total;
  if (counted === 0)
    throw new UserFacingError("usage", "The repository's latest commit has no tested line to make a fault on.");
  const name = `a mutant, of ${counted}`;
  return { name, baselineMs: baselineMs / counted, measuredMs: measuredMs / counted, target: TARGETS.mutant };
}
