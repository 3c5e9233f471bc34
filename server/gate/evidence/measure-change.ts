import { UserFacingError } from "../../core/base/errors";
import { firstLine } from "../../core/base/text";
import type { LineCoverage } from "../../core/model/evidence";
import type { Workspace } from "../../workspace/workspace";
import type { Parts } from "../parts";
import { partsBeside } from "../probes";
import { TreeUnderTest } from "../tree-under-test";
import { readChangedCode, type ChangedCode } from "./changed-code";
import { Measurement, measureSuite, type MeasuredSuite } from "./measurement";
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
    const all = await Promise.all([...trees.values()].map((tree) => TestSetup.open(tree, paths)));
    for (const { step, paths } of all.flatMap(({ silent }) => silent))
      measurement.doubt(paths, `${step.text} gives no coverage.`);
    for (const [folder, why] of parts.refusals) {
      const inside = paths.filter((path) => parts.ownerOf(path) === folder);
      measurement.doubt(inside, `The tests of ${folder} were not run. ${why}`);
    }

    // The project's own is needed for its type check, whichever package has the tests.
    const hasTests = all.some(({ suites }) => suites.length > 0);
    const needed = all.filter((setup) => setup.suites.length > 0 || (hasTests && setup.underTest === underTest));
    const setups = await makeReady(needed, underTest, measurement, pace);
    const tidy = await markFiles(setups);
    for (const setup of setups) {
      for (const suite of setup.suites) {
        setup.underTest.announce("Seeing which changed lines the tests run");
        const measure = (signal: AbortSignal): Promise<MeasuredSuite> =>
          tidy().then(() => measureSuite(setup, suite, code.files, signal));
        await measurement.add(await pace.inTurn(measure));
      }
    }

    const checkerOf = (path: string): TreeUnderTest => {
      const own = trees.get(parts.ownerOf(path) ?? "");
      const isReady = setups.some((setup) => setup.underTest.workspace === own?.workspace);
      return own?.snapshot.profile.typecheck && isReady ? own : underTest;
    };
    return await then({
      files: code.files,
      measurement,
      coverage: await measurement.toCoverage(all.some(({ hasBrowserTests }) => hasBrowserTests)),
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

/** Installs and builds, and gives those that are ready. A package that can't be made so costs only what its tests would show. */
async function makeReady(
  setups: readonly TestSetup[],
  main: TreeUnderTest,
  measurement: Measurement,
  { inTurn }: Pace,
): Promise<TestSetup[]> {
  const loaded = new Set<Workspace>();
  const ready: TestSetup[] = [];
  for (const setup of setups) {
    const { underTest } = setup;
    try {
      // An install is not begun while a check runs. Nor is it cut short for one, or a busy machine would never get through it.
      await inTurn(() => Promise.resolve());
      if (!loaded.has(underTest.workspace)) await underTest.load();
      loaded.add(underTest.workspace);
      await inTurn((signal) => setup.build(signal));
      ready.push(setup);
    } catch (error) {
      if (underTest === main || !(error instanceof UserFacingError)) throw error;
      measurement.doubt(
        [...setup.related.values()].flat(),
        `Some tests could not be run. ${firstLine(error.message, 200)}`,
      );
    }
  }
  return ready;
}

/** The way back to the files as they are now. */
async function markFiles(setups: readonly TestSetup[]): Promise<Ground["tidy"]> {
  const trees = [...new Map(setups.toReversed().map(({ underTest }) => [underTest.workspace, underTest])).values()];
  const outputs = await Promise.all(trees.map(({ workspace }) => workspace.checkout.untrackedPaths()));
  return async () => {
    for (const [index, tree] of trees.entries()) await tree.restore(outputs[index]);
  };
}
