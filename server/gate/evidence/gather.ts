import { count } from "../../core/base/text";
import type { Gathered, Mutants } from "../../core/model/evidence";
import { awakeNow } from "../../system/awake-clock";
import { measureChange, type MeasuredChange } from "./measure-change";
import { KINDS, mutantsOf } from "./mutants";
import type { EvidenceRequest, Pace } from "./request";
import { Trials, type PlannedMutant } from "./trial";

/** Mutants that were caught are told of no more often than this. */
const NEWS_INTERVAL_MS = 2000;

/** Which changed lines the tests run, and then which small faults on those lines they notice. */
export function gather(request: EvidenceRequest, pace: Pace): Promise<Gathered> {
  return measureChange(request, pace, async (measured) => ({
    coverage: measured.coverage,
    mutants: await tryMutants(measured, request, pace),
  }));
}

/**
 * Riskiest first: the lines that the fewest tests run, and each line's first mutant before any line's second. A line that no
 * test runs gets none, since all would survive.
 */
export function planMutants({ files, measurement }: MeasuredChange): PlannedMutant[] {
  const ranked = files.flatMap((code) => {
    const testsOn = (line: number): number => measurement.runnersOf(code.path, line).length;
    const run = new Set([...code.lines.keys()].filter((line) => testsOn(line) > 0));
    const byKind = mutantsOf(code.source, run).sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
    return byKind.map((mutant, index) => ({
      planned: {
        code,
        mutant,
        witnesses: measurement.witnessesOf(code.path, mutant.line),
        isInDoubt: measurement.isInDoubt(code.path),
      },
      round: byKind.slice(0, index).filter(({ line }) => line === mutant.line).length,
      tests: testsOn(mutant.line),
    }));
  });
  return ranked.sort((a, b) => a.round - b.round || a.tests - b.tests).map(({ planned }) => planned);
}

async function tryMutants(
  measured: MeasuredChange,
  { onFound, onProgress }: EvidenceRequest,
  { seconds, hangMarginMs, inTurn }: Pace,
): Promise<Mutants> {
  const planned = planMutants(measured);
  const tell = async (mutants: Mutants): Promise<void> => onFound?.({ coverage: measured.coverage, mutants });
  let mutants: Mutants = { tried: 0, untried: planned.length, survived: [] };
  let told = { mutants, at: awakeNow() };
  await tell(mutants);
  const trials = new Trials(measured.ground, hangMarginMs);
  let spentMs = 0;
  for (const [index, each] of planned.entries()) {
    if (spentMs >= seconds * 1000) break;
    onProgress?.(`Trying ${index + 1} of ${count(planned.length, "small fault")}`);
    const outcome = await inTurn(async (signal) => {
      const began = awakeNow();
      const found = await trials.run(each, signal);
      spentMs += awakeNow() - began;
      return found;
    });
    // A test that could not be measured was not run either, and might have noticed.
    if (outcome === "survived" && each.isInDoubt) continue;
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
