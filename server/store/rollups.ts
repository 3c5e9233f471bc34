import type { PeriodFilter } from "../core/views/history-filter";
import { headlinesOf, metricsOf, type Headlines, type Metrics } from "../core/views/metrics";
import { byAgent, EMPTY_TALLY, sumTallies, type Tally } from "../core/views/tally";
import type { Database, Transaction } from "./database";

export const ALL = "*";

interface Share {
  model: string | null;
  tally: Tally;
}

export interface MetricsReport {
  total: Metrics;
  days: (Headlines & { day: string })[];
  /** Busiest first. Empty when the filter names one. */
  projects: (Headlines & { projectId: string })[];
  models: (Headlines & { model: string })[];
  agents: (Headlines & { agent: string })[];
}

const parseTally = ({ tally }: { tally: string }): Tally => JSON.parse(tally) as Tally;

/** Replaces one run's share in every total that it belongs to. */
export async function moveTally(
  transaction: Transaction,
  place: { projectId: string; day: string },
  taken: Share | null,
  added: Share,
): Promise<void> {
  const counts = (share: Share | null): share is Share => share !== null && Object.keys(share.tally.facts).length > 0;
  const models = [taken, added].filter(counts).flatMap(({ model }) => (model ? [ALL, model] : [ALL]));
  for (const model of new Set(models)) {
    const within = (share: Share | null): Tally[] =>
      counts(share) && (model === ALL || share.model === model) ? [share.tally] : [];
    for (const projectId of [ALL, place.projectId]) {
      const key = { projectId, model, day: place.day };
      const where = { projectId_model_day: key };
      // A write, so that the row is locked against other processes from before it is read.
      const create = { ...key, tally: JSON.stringify(EMPTY_TALLY) };
      const known = await transaction.rollup.upsert({ where, create, update: { day: key.day } });
      const tally = JSON.stringify(sumTallies([parseTally(known), ...within(added)], within(taken)));
      await transaction.rollup.update({ where, data: { tally } });
    }
  }
}

export async function readMetrics(database: Database, filter: PeriodFilter): Promise<MetricsReport> {
  const { project = ALL, model = ALL, from = "0000", to = "9999" } = filter;
  const day = { gte: from, lte: to };
  const days = await database.rollup.findMany({ where: { projectId: project, model, day }, orderBy: { day: "asc" } });
  const others = { not: ALL };
  const ofProjects =
    project === ALL ? await database.rollup.findMany({ where: { projectId: others, model, day } }) : [];
  const ofModels =
    model === ALL ? await database.rollup.findMany({ where: { projectId: project, model: others, day } }) : [];

  const compare = <Key extends "projectId" | "model">(
    rows: typeof days,
    key: Key,
  ): (Headlines & Record<Key, string>)[] =>
    [...new Set(rows.map((row) => row[key]))]
      .map((name) => ({
        ...({ [key]: name } as Record<Key, string>),
        ...headlinesOf(sumTallies(rows.filter((row) => row[key] === name).map(parseTally))),
      }))
      .filter(({ runs }) => runs > 0)
      .sort((a, b) => b.runs - a.runs);
  const tallies = days.map((row) => ({ day: row.day, ...parseTally(row) }));
  const total = sumTallies(tallies);
  return {
    total: metricsOf(total),
    agents: [...byAgent(total)]
      .map(([agent, share]) => ({ agent, ...headlinesOf(share) }))
      .sort((a, b) => b.runs - a.runs),
    days: tallies.map((tally) => ({ day: tally.day, ...headlinesOf(tally) })).filter(({ runs }) => runs > 0),
    projects: compare(ofProjects, "projectId"),
    models: compare(ofModels, "model"),
  };
}
