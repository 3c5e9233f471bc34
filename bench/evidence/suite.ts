import { tableOf, type Report } from "../figures";
import { measureCheckpoint } from "./checkpoint";
import { measureCosts } from "./costs";
import type { Figure } from "./figure";

const misses = ({ baselineMs, measuredMs, target }: Figure): boolean => measuredMs / baselineMs > target;

export async function measureEvidence(home: string, repository: string | undefined): Promise<Report> {
  const figures = repository
    ? await measureCosts(home, repository)
    : [await measureCheckpoint(home, false), await measureCheckpoint(home, true)];
  const rows = figures.map((figure) => [
    figure.name,
    ...[figure.baselineMs, figure.measuredMs].map((ms) => `${(ms / 1000).toFixed(2)} s`),
    `${(figure.measuredMs / figure.baselineMs).toFixed(2)}×`,
    `≤ ${figure.target}×, ${misses(figure) ? "MISSED" : "met"}`,
  ]);
  return { table: tableOf(["What", "Without", "With", "Ratio", "Target"], rows), missed: figures.some(misses) };
}
