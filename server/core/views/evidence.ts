import { count } from "../base/text";
import {
  describeStretch,
  evidenceOf,
  stretchesOf,
  type Evidence,
  type Gathered,
  type Mutants,
  type Stretch,
} from "../model/evidence";
import type { ErrandStanding } from "../run/errands";

/** What the evidence can't speak of. It is known even where nothing was measured, and so there is no evidence. */
export interface BlindSpots {
  unmeasured: { file: string; stretches: Stretch[]; why: string }[];
  hasBrowserTests: boolean;
}

/** All that a person is told of one verdict's evidence, through any door. */
export interface EvidenceReport {
  standing: ErrandStanding;
  evidence: Evidence | null;
  /** Missing until the coverage has been measured. */
  blindSpots?: BlindSpots;
}

export function blindSpotsOf({ coverage: { unmeasured, hasBrowserTests } }: Gathered): BlindSpots {
  return {
    unmeasured: unmeasured.map(({ file, lines, why }) => {
      return { file, stretches: stretchesOf(lines.map((line) => ({ file, line }))), why };
    }),
    hasBrowserTests,
  };
}

export function reportOf(gathered: Gathered | null, standing: ErrandStanding): EvidenceReport {
  return { standing, evidence: evidenceOf(gathered), blindSpots: gathered ? blindSpotsOf(gathered) : undefined };
}

const MOST_STRETCHES = 8;

/** Such as "3-5, 9". */
export function listStretches(stretches: readonly Stretch[]): string {
  const listed = stretches.slice(0, MOST_STRETCHES).map(describeStretch).join(", ");
  return stretches.length > MOST_STRETCHES ? `${listed}, …` : listed;
}

/** The figures, and how far the gathering has come, in whole sentences. */
export function describeEvidence({ standing, evidence, blindSpots }: EvidenceReport): string[] {
  const sentences = [
    evidence ? describeLines(evidence) : blindSpots && "Which changed lines the tests run was not measured.",
    evidence && evidence.lines > evidence.unrun.length && describeFaults(evidence.mutants, standing),
    describeStanding(standing, blindSpots !== undefined),
    blindSpots?.hasBrowserTests && "Browser tests are not measured, so what only they run counts as not run.",
  ];
  return sentences.filter((sentence) => typeof sentence === "string");
}

function describeLines({ lines, unrun, unmeasured }: Evidence): string {
  if (lines === 0) return "No changed line is code for a test to run. Types, comments, imports and tests don't count.";
  const measured = unmeasured.length > 0 ? " that could be measured" : "";
  return `The tests run ${lines - unrun.length} of ${count(lines, "changed line")} of code${measured}.`;
}

function describeFaults({ tried, untried, survived }: Mutants, { state }: ErrandStanding): string {
  if (tried + untried === 0) return "There was no small fault to try on the lines that they run.";
  const noticed = `They noticed ${tried - survived.length} of ${count(tried, "small fault")} made on the lines that they run.`;
  const fate = state === "working" ? "still to try" : "left untried";
  const left = `${count(untried, tried > 0 ? "more fault" : "small fault")} ${untried === 1 ? "is" : "are"} ${fate}.`;
  return [tried > 0 && noticed, untried > 0 && left].filter(Boolean).join(" ");
}

function describeStanding(standing: ErrandStanding, isMeasured: boolean): string | null {
  switch (standing.state) {
    case "waiting":
      return "Measuring how well the tests hold the change begins when the machine is free.";
    case "working":
      return isMeasured ? null : "Seeing which changed lines the tests run…";
    case "stopped":
      return isMeasured ? "The gathering was cut short." : "The gathering was cut short before anything was measured.";
    case "failed":
      return `The evidence could not be gathered${isMeasured ? " to the end" : ""}: ${standing.problem}`;
    case "finished":
      return null;
  }
}

/** The same with each place that was not measured, for a reader who has no diff beside it. */
export function describeWithBlindSpots(report: EvidenceReport): string[] {
  const unmeasured = report.blindSpots?.unmeasured ?? [];
  return [
    ...describeEvidence(report),
    ...unmeasured.map(({ file, stretches, why }) => `${file}:${listStretches(stretches)} was not measured. ${why}`),
  ];
}
