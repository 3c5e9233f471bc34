import { count } from "../../core/base/text";
import type { Gathered, Mutants } from "../../core/model/evidence";
import { awakeNow } from "../../system/awake-clock";
import type { Parts } from "../parts";
import { partsBeside } from "../probes";
import { TreeUnderTest } from "../tree-under-test";
import { readChangedCode, type ChangedCode } from "./changed-code";
import { Measurement, measureSuite } from "./measure";
import { KINDS, mutantsOf } from "./mutants";
import type { EvidenceRequest, Pace } from "./request";
import { TestSetup } from "./test-setup";
import { Trials, type Ground, type PlannedMutant } from "./trial";

/** Mutants that were caught are told of no more often than this. */
const NEWS_INTERVAL_MS = 2000;

/** Which changed lines the tests run, and then which small faults on those lines they notice. */
export async function gather(request: EvidenceRequest, pace: Pace): Promise<Gathered> {
  const underTest = await TreeUnderTest.open(request);
  const code = await readChangedCode(underTest);
  const measurement = new Measurement(code);
  const parts = await partsBeside(underTest);
  try {
    const paths = code.files.map(({ path }) => path);
    const trees = paths.length > 0 ? await treesToTest(underTest, parts, paths) : new Map<string, TreeUnderTest>();
    const setups = await Promise.all([...trees.values()].map((tree) => TestSetup.open(tree, paths)));
    for (const [folder, why] of parts.refusals)
      measurement.doubt(
        paths.filter((path) => parts.ownerOf(path) === folder),
        `The tests of ${folder} were not run. ${why}`,
      );
    const tidy = await measure(setups, code.files, measurement, pace);

    const planned = plan(code.files, measurement);
    const coverage = measurement.toCoverage(setups.some(({ hasBrowserTests }) => hasBrowserTests));
    const checkerOf = (path: string): TreeUnderTest => {
      const own = trees.get(parts.ownerOf(path) ?? "");
      return own?.snapshot.profile.typecheck ? own : underTest;
    };
    const ground = { setups, tidy, checkerOf, needsBuild: measurement.built.size > 0 };
    const mutants = await tryMutants(planned, ground, pace, {
      announce: (text) => underTest.announce(text),
      tell: async (soFar) => request.onFound?.({ coverage, mutants: soFar }),
    });
    return { coverage, mutants };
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

/** Runs the related tests with coverage. It gives the way back to the files as they were before any test ran. */
async function measure(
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

/**
 * Riskiest first: the lines that the fewest tests run, and each line's first mutant before any line's second. A line that no
 * test runs gets none, since all would survive. Nor does one whose faults a test might notice unseen.
 */
function plan(files: readonly ChangedCode[], measurement: Measurement): PlannedMutant[] {
  const ranked = files.flatMap((code) => {
    const testsOn = (line: number): number => measurement.runnersOf(code.path, line).length;
    const run = new Set([...code.lines.keys()].filter((line) => testsOn(line) > 0));
    const byKind = mutantsOf(code.source, run).sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
    return byKind.map((mutant, index) => ({
      planned: {
        code,
        mutant,
        witnesses: measurement.isInDoubt(code.path) ? [] : measurement.witnessesOf(code.path, mutant.line),
      },
      round: byKind.slice(0, index).filter(({ line }) => line === mutant.line).length,
      tests: testsOn(mutant.line),
    }));
  });
  return ranked.sort((a, b) => a.round - b.round || a.tests - b.tests).map(({ planned }) => planned);
}

async function tryMutants(
  planned: readonly PlannedMutant[],
  ground: Ground,
  { seconds, inTurn }: Pace,
  { announce, tell }: { announce: (text: string) => void; tell: (soFar: Mutants) => Promise<void> },
): Promise<Mutants> {
  let mutants: Mutants = { tried: 0, untried: planned.length, survived: [] };
  let told = { mutants, at: awakeNow() };
  await tell(mutants);
  const trials = new Trials(ground);
  let spentMs = 0;
  for (const [index, each] of planned.entries()) {
    if (spentMs >= seconds * 1000) break;
    if (each.witnesses.length === 0) continue;
    announce(`Trying ${index + 1} of ${count(planned.length, "small fault")}`);
    const outcome = await inTurn(async (signal) => {
      const began = awakeNow();
      const found = await trials.run(each, signal);
      spentMs += awakeNow() - began;
      return found;
    });
    const survivor = { file: each.code.path, line: each.mutant.line, change: each.mutant.change };
    mutants = {
      tried: mutants.tried + Number(outcome !== "rejected"),
      untried: mutants.untried - 1,
      survived:
        outcome === "survived"
          ? [...mutants.survived, survivor].sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line)
          : mutants.survived,
    };
    if (outcome !== "survived" && awakeNow() - told.at < NEWS_INTERVAL_MS) continue;
    await tell(mutants);
    told = { mutants, at: awakeNow() };
  }
  if (told.mutants !== mutants) await tell(mutants);
  return mutants;
}
