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
    const run = new Set([...code.lines.keys()].filter((line) => measurement.runnersOf(code.path, line).length > 0));
    const byKind = mutantsOf(code.source, run).sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
    const related = measurement.relatedTo(code.path);
    const rounds = new Map<number, number>();
    return byKind.map((mutant) => {
      const round = (rounds.get(mutant.line) ?? 0) + 1;
      rounds.set(mutant.line, round);
      const witnesses = measurement.runnersOf(code.path, mutant.line);
      // Test files may share one loading of a module, which only the first is seen to run.
      const reachesFurther = mutant.beginsEarlier || witnesses.some(({ name }) => name === "");
      const bystanders = reachesFurther ? related : [];
      const planned = { code, mutant, witnesses, bystanders, isInDoubt: measurement.isInDoubt(code.path) };
      return { planned, round, tests: witnesses.length };
    });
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
    // Tests that don't get to their end without a fault would seem to catch every one.
    if (each.witnesses.some(({ suite }) => !suite.report.complete)) continue;
    onProgress?.(`Trying ${index + 1} of ${count(planned.length, "small fault")}`);
    const outcome = await inTurn(async (signal) => {
      const began = awakeNow();
      const found = await trials.run(each, signal);
      spentMs += awakeNow() - began;
      return found;
    });
    if (outcome === "unclear") continue;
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
