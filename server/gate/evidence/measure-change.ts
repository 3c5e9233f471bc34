import type { LineCoverage } from "../../core/model/evidence";
import type { Parts } from "../parts";
import { partsBeside } from "../probes";
import { TreeUnderTest } from "../tree-under-test";
import { readChangedCode, type ChangedCode } from "./changed-code";
import { Measurement, measureSuite } from "./measurement";
import type { EvidenceRequest, Pace } from "./request";
import { TestSetup } from "./test-setup";
import type { Ground } from "./trial";

export interface MeasuredChange {
  files: readonly ChangedCode[];
  measurement: Measurement;
  coverage: LineCoverage;
  ground: Ground;
}

/** Runs the related tests with coverage. The workspaces stay ready for mutants until `then` has ended. */
export async function measureChange<T>(
  request: EvidenceRequest,
  pace: Pace,
  then: (measured: MeasuredChange) => Promise<T>,
): Promise<T> {
  const underTest = await TreeUnderTest.open(request);
  const code = await readChangedCode(underTest);
  const measurement = new Measurement(code);
  const parts = await partsBeside(underTest);
  try {
    const paths = code.files.map(({ path }) => path);
    const trees = paths.length > 0 ? await treesToTest(underTest, parts, paths) : new Map<string, TreeUnderTest>();
    const setups = await Promise.all([...trees.values()].map((tree) => TestSetup.open(tree, paths)));
    for (const [folder, why] of parts.refusals) {
      const inside = paths.filter((path) => parts.ownerOf(path) === folder);
      measurement.doubt(inside, `The tests of ${folder} were not run. ${why}`);
    }
    const tidy = await runWithCoverage(setups, code.files, measurement, pace);
    const checkerOf = (path: string): TreeUnderTest => {
      const own = trees.get(parts.ownerOf(path) ?? "");
      return own?.snapshot.profile.typecheck ? own : underTest;
    };
    return await then({
      files: code.files,
      measurement,
      coverage: measurement.toCoverage(setups.some(({ hasBrowserTests }) => hasBrowserTests)),
      ground: { setups, tidy, checkerOf, needsBuild: measurement.built.size > 0 },
    });
  } finally {
    parts.dispose();
  }
}

/** By folder: the project, and each affected package that the gate checks by commands of its own. */
async function treesToTest(main: TreeUnderTest, parts: Parts, paths: string[]): Promise<Map<string, TreeUnderTest>> {
  const trees = new Map([[main.snapshot.profile.root, main]]);
  for (const folder of await parts.affectedBy(paths)) {
    const part = await parts.open(folder);
    if (part) trees.set(folder, await TreeUnderTest.open(part.context));
  }
  return trees;
}

/** Gives the way back to the files as they were before any test ran. */
async function runWithCoverage(
  setups: readonly TestSetup[],
  files: readonly ChangedCode[],
  measurement: Measurement,
  { inTurn }: Pace,
): Promise<Ground["tidy"]> {
  for (const { step, paths } of setups.flatMap(({ silent }) => silent))
    measurement.doubt(paths, `${step.text} gives no coverage.`);
  const needed = setups.filter((setup) => setup.suitesFor([...setup.related.keys()]).length > 0);
  const byWorkspace = new Map(setups.toReversed().map(({ underTest }) => [underTest.workspace, underTest]));
  const trees = needed.length > 0 ? [...byWorkspace.values()] : [];
  for (const tree of trees) {
    // An install is not begun while a check runs. Nor is it cut short for one, or a busy machine would never get through it.
    await inTurn(() => Promise.resolve());
    await tree.load();
  }
  for (const setup of needed) await inTurn((signal) => setup.build(signal));
  const outputs = await Promise.all(trees.map(({ workspace }) => workspace.checkout.untrackedPaths()));
  const tidy = async (): Promise<void> => {
    for (const [index, tree] of trees.entries()) await tree.restore(outputs[index]);
  };

  let hasRun = false;
  for (const setup of needed) {
    for (const suite of setup.suitesFor([...setup.related.keys()])) {
      setup.underTest.announce("Seeing which changed lines the tests run");
      const measured = await inTurn(async (signal) => {
        if (hasRun) await tidy();
        hasRun = true;
        return measureSuite(setup, suite, files, signal);
      });
      measurement.add(measured);
    }
  }
  return tidy;
}
