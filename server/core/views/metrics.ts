import type { Tally } from "./tally";

/** `value` is null when there is nothing to divide by: no data is not zero. */
export interface Ratio {
  value: number | null;
  part: number;
  whole: number;
}

export interface Ranked {
  name: string;
  runs: number;
}

export interface Headlines {
  runs: number;
  /** Tasks that landed in any way, and have not been undone. A pull request has landed once it is merged. */
  success: Ratio;
  /** Those of them that went onto a branch of their own, and not onto the target. */
  delivered: number;
  greenFirst: Ratio;
  attemptsToGreen: Ratio;
  /** Of the tasks that reached the gate, those in which the agent tried a weakening. */
  weakened: Ratio;
  costPerMerge: Ratio;
  /** Tasks whose cost is known only in part, which makes that figure a lower bound. */
  costAtLeast: number;
}

export interface Metrics extends Headlines {
  undone: number;
  unpriced: number;
  /** Tasks with a request that was cut off, or reported no usage. */
  tokensAtLeast: number;
  inputTokens: number;
  outputTokens: number;
  cacheShare: Ratio;
  /** Milliseconds. */
  time: { model: number; checks: number; waiting: number };
  /** `toMergeMs` counts from the opening, and `rounds` are the answers that were added. Both are means over the merged. */
  pulls: { open: number; merged: number; closed: number; toMergeMs: Ratio; rounds: Ratio };
  rejected: Ratio;
  revised: Ratio;
  reasons: Ranked[];
  layers: Ranked[];
  codes: Ranked[];
  toolErrors: Ranked[];
}

function ratio(part = 0, whole = 0): Ratio {
  return { value: whole > 0 ? part / whole : null, part, whole };
}

export function headlinesOf({ facts, sums }: Tally): Headlines {
  return {
    runs: facts.stopped ?? 0,
    success: ratio(facts.landed, facts.stopped),
    delivered: facts.delivered ?? 0,
    greenFirst: ratio(facts.green_first, facts.gated),
    attemptsToGreen: ratio(sums.attemptsToGreen, facts.green),
    weakened: ratio(facts.weakened, facts.gated),
    costPerMerge: ratio((sums.microDollars ?? 0) / 1e6, facts.priced_landed),
    costAtLeast: facts.cost_at_least ?? 0,
  };
}

export function metricsOf(tally: Tally): Metrics {
  const { facts, sums } = tally;
  const ranked = (prefix: string): Ranked[] =>
    Object.entries(facts)
      .filter(([fact]) => fact.startsWith(prefix))
      .map(([fact, runs]) => ({ name: fact.slice(prefix.length), runs }))
      .sort((a, b) => b.runs - a.runs || a.name.localeCompare(b.name, "en"));
  return {
    ...headlinesOf(tally),
    undone: facts.undone ?? 0,
    unpriced: facts.unpriced ?? 0,
    tokensAtLeast: facts.tokens_at_least ?? 0,
    inputTokens: sums.inputTokens ?? 0,
    outputTokens: sums.outputTokens ?? 0,
    cacheShare: ratio(sums.cachedInputTokens, sums.inputTokens),
    time: { model: sums.modelMs ?? 0, checks: sums.checksMs ?? 0, waiting: sums.waitingMs ?? 0 },
    pulls: {
      open: facts.pull_open ?? 0,
      merged: facts.pull_merged ?? 0,
      closed: facts.pull_closed ?? 0,
      toMergeMs: ratio(sums.toMergeMs, facts.pull_merged),
      rounds: ratio(sums.reviewRounds, facts.pull_merged),
    },
    rejected: ratio(facts.rejected, facts.reviewed),
    revised: ratio(facts.revised, facts.reviewed),
    reasons: ranked("reason:"),
    layers: ranked("layer:"),
    codes: ranked("code:"),
    toolErrors: ranked("tool:"),
  };
}
