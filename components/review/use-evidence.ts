import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import type { Evidence, LineCoverage, Survivor } from "@/server/core/model/evidence";
import type { BlindSpots, EvidenceReport } from "@/server/core/views/evidence";
import type { RunView } from "@/server/core/views/view";
import { api } from "../data/api";
import { useErrand } from "../data/use-errand";

/** What is known of one changed line of code. `tests` are the first few, of `testCount`. */
export type LineMark =
  | { kind: "unrun" }
  | { kind: "unmeasured"; why: string }
  | { kind: "run"; tests: LineCoverage["tests"]; testCount: number };

/** The evidence about one file, by the numbers of its new side. */
export interface FileEvidence {
  marks: Map<number, LineMark>;
  unrun: number[];
  survivors: Survivor[];
  unmeasured: BlindSpots["unmeasured"];
}

export interface ChangeEvidence {
  /** Null if there is nothing to tell of the present files. */
  report: EvidenceReport | null;
  byFile: ReadonlyMap<string, FileEvidence>;
  /** Why the names of the tests could not be fetched. The gaps don't depend on them. */
  error: { message: string } | null;
}

export const gapsIn = ({ unrun, survivors }: FileEvidence): number => unrun.length + survivors.length;

/** The evidence for the files as they are now. Once they change it is gone, since its lines are those of another tree. */
export function useEvidence(run: RunView): ChangeEvidence {
  const standing = useErrand(run, "evidence");
  const verdict = run.gated ? run.verdict : null;
  const evidence = verdict?.evidence ?? null;
  const blindSpots = verdict ? run.blindSpots : undefined;
  const { data: coverage, error } = useQuery(
    api.changes.coverage.queryOptions({ runId: run.id, tree: verdict?.tree ?? "" }, { enabled: evidence !== null }),
  );
  const byFile = useMemo(() => sortByFile(evidence, blindSpots, coverage), [evidence, blindSpots, coverage]);
  return { report: verdict && standing && { standing, evidence, blindSpots }, byFile, error };
}

function sortByFile(
  evidence: Evidence | null,
  blindSpots: BlindSpots | undefined,
  coverage: LineCoverage | null | undefined,
): Map<string, FileEvidence> {
  const files = new Map<string, FileEvidence>();
  const about = (path: string): FileEvidence => {
    const known = files.get(path) ?? { marks: new Map(), unrun: [], survivors: [], unmeasured: [] };
    files.set(path, known);
    return known;
  };
  for (const { file, line } of evidence?.unrun ?? []) {
    about(file).unrun.push(line);
    about(file).marks.set(line, { kind: "unrun" });
  }
  for (const survivor of evidence?.mutants.survived ?? []) about(survivor.file).survivors.push(survivor);
  for (const spot of blindSpots?.unmeasured ?? []) {
    const { unmeasured, marks } = about(spot.file);
    const mark: LineMark = { kind: "unmeasured", why: spot.why };
    unmeasured.push(spot);
    for (const { from, to } of spot.stretches) for (let line = from; line <= to; line++) marks.set(line, mark);
  }
  if (!evidence || !coverage) return files;
  for (const { file, line, tests, testCount } of coverage.lines) {
    const { marks } = about(file);
    // The run's own word is never older than this list.
    if (testCount === 0 || marks.has(line)) continue;
    marks.set(line, { kind: "run", tests: tests.flatMap((index) => coverage.tests[index] ?? []), testCount });
  }
  return files;
}
