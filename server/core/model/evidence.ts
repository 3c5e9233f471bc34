import { z } from "zod";
import { count } from "../base/text";
import { Verdict } from "./verdict";

const Place = z.object({ file: z.string(), line: z.int() });
export type Place = z.infer<typeof Place>;

/** A small fault that no test noticed. `change` reads like "`>=` in place of `>`". */
export const Survivor = Place.extend({ change: z.string() });
export type Survivor = z.infer<typeof Survivor>;

/** A fault that the compiler rejects is neither tried nor untried. */
export const Mutants = z.object({ tried: z.int(), untried: z.int(), survived: z.array(Survivor) });
export type Mutants = z.infer<typeof Mutants>;

/** Changed lines of which it isn't known whether a test runs them. */
const Unmeasured = z.object({ file: z.string(), lines: z.array(z.int()), why: z.string() });

/** Which tests run each changed line of code. */
export const LineCoverage = z.object({
  /** An empty name stands for what the file does outside its tests, such as loading the code. */
  tests: z.array(z.object({ file: z.string(), name: z.string() })),
  /** `tests` are places in that list: the first few, of `testCount`. */
  lines: z.array(Place.extend({ tests: z.array(z.int()), testCount: z.int() })),
  unmeasured: z.array(Unmeasured),
  /** Whether the project also has tests that drive a browser, which count for nothing here. */
  hasBrowserTests: z.boolean(),
});
export type LineCoverage = z.infer<typeof LineCoverage>;

/** All that has been gathered about one verdict's tree. */
export interface Gathered {
  coverage: LineCoverage;
  mutants: Mutants;
}

/** What `--json` prints. `lines` counts only those that were measured. */
export const Evidence = z.object({
  lines: z.int(),
  unrun: z.array(Place),
  mutants: Mutants,
  unmeasured: z.array(Unmeasured),
});
export type Evidence = z.infer<typeof Evidence>;

/** A verdict as people and scripts get it. Its evidence comes later than the rest, so the log has that apart. */
export const ShownVerdict = Verdict.extend({ evidence: Evidence.nullable() });
export type ShownVerdict = z.infer<typeof ShownVerdict>;

/** What a project asks beyond showing the evidence to its reviewers. */
export const EvidencePolicy = z
  .strictObject({
    /** The agent gets the gaps once, before a person is asked. */
    toAgent: z.boolean(),
    /** No change merges by itself with a gap, or with anything unmeasured or untried. */
    required: z.boolean(),
  })
  .partial();
export type EvidencePolicy = z.infer<typeof EvidencePolicy>;

/** Null where no line could be measured: an empty list of unrun lines would read as if the tests ran them all. */
export function evidenceOf(gathered: Gathered | null): Evidence | null {
  if (!gathered) return null;
  const { lines, unmeasured } = gathered.coverage;
  if (lines.length === 0 && unmeasured.length > 0) return null;
  const unrun = lines.filter(({ testCount }) => testCount === 0).map(({ file, line }) => ({ file, line }));
  return { lines: lines.length, unrun, mutants: gathered.mutants, unmeasured };
}

export const hasGaps = (evidence: Evidence | null): evidence is Evidence =>
  evidence !== null && evidence.unrun.length + evidence.mutants.survived.length > 0;

/** What keeps the evidence from being whole and clean, in words. Empty if nothing does. */
export function shortfalls(evidence: Evidence | null): string[] {
  if (!evidence) return ["nothing could be measured"];
  const { unrun, unmeasured, mutants } = evidence;
  return [
    unrun.length > 0 && `${count(unrun.length, "changed line")} that no test runs`,
    mutants.survived.length > 0 && `${count(mutants.survived.length, "fault")} that no test notices`,
    unmeasured.length > 0 && `${count(unmeasured.flatMap(({ lines }) => lines).length, "line")} not measured`,
    mutants.untried > 0 && `${count(mutants.untried, "fault")} left untried`,
  ].filter((words) => words !== false);
}

export const describeSurvivor = ({ change }: Survivor): string => `With ${change}, every test still passes.`;

export interface Stretch {
  file: string;
  from: number;
  to: number;
}

/** Joins lines that follow one another. They must be in order within each file. */
export function stretchesOf(places: readonly Place[]): Stretch[] {
  const stretches: Stretch[] = [];
  for (const { file, line } of places) {
    const last = stretches.at(-1);
    if (last?.file === file && last.to === line - 1) last.to = line;
    else stretches.push({ file, from: line, to: line });
  }
  return stretches;
}

export const describeStretch = ({ from, to }: Stretch): string => (from === to ? `${from}` : `${from}-${to}`);

const MOST_ASKED = 40;

/** The request for tests, as whoever made the change reads it. */
export function askForTests({ unrun, mutants }: Evidence): string {
  const stretches = stretchesOf(unrun);
  const files = [...new Set(stretches.map(({ file }) => file))];
  const linesIn = (path: string): string[] => stretches.filter(({ file }) => file === path).map(describeStretch);
  const section = (title: string, items: string[]): string[] => {
    const rest = items.length > MOST_ASKED ? [`and ${items.length - MOST_ASKED} more`] : [];
    const shown = [...items.slice(0, MOST_ASKED), ...rest].map((item) => `- ${item.slice(0, 500)}`);
    return items.length > 0 ? [[title, ...shown].join("\n")] : [];
  };
  return [
    "Add tests for this change. The line numbers are those of the files as they are now.",
    ...section(
      "No passing test runs these changed lines:",
      files.map((file) => `${file}: ${linesIn(file).join(", ")}`),
    ),
    ...section(
      "Each of these small faults was tried, and no test noticed it:",
      mutants.survived.map((survivor) => `${survivor.file}:${survivor.line} ${describeSurvivor(survivor)}`),
    ),
    ...(mutants.untried > 0
      ? [`${count(mutants.untried, "other fault")} went untried, so there may be more gaps.`]
      : []),
    "Test the behaviour that callers rely on, and don't bend the code to clear this list. Where a fault changes no behaviour, or no sensible test can reach a line, say so instead.",
  ].join("\n\n");
}
