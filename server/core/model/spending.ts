import { dollars } from "../base/text";
import type { Cost, Route, TokenUsage } from "./conversation";

export interface SpendingRow {
  route: Route;
  model: string;
  requests: number;
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
  /** Part of the output. Absent where no provider reported any. */
  reasoningTokens?: number;
  /** Null if any request had no price. */
  costUsd: number | null;
}

export interface Spending {
  rows: SpendingRow[];
  /** False once any request has reported no usage, or was cut off: unknown is not zero. */
  complete: boolean;
  /** What is known to have been spent, which one request with no price doesn't erase. */
  pricedUsd: number;
  /** The latest request, as the best guess at the next. */
  last: { tokens: number; usd: number };
}

export interface Usage {
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
  costUsd: number | null;
  complete: boolean;
}

export function spend(
  spending: Spending,
  request: { route: Route; model: string; usage: TokenUsage | null; cost: Cost | null },
): Spending {
  const { route, model, usage, cost } = request;
  const known = spending.rows.find((row) => row.route === route && row.model === model);
  const before: SpendingRow = known ?? {
    route,
    model,
    requests: 0,
    inputTokens: 0,
    cachedInputTokens: 0,
    outputTokens: 0,
    costUsd: 0,
  };
  const row: SpendingRow = {
    ...before,
    requests: before.requests + 1,
    inputTokens: before.inputTokens + (usage?.inputTokens ?? 0),
    cachedInputTokens: before.cachedInputTokens + (usage?.cachedInputTokens ?? 0),
    outputTokens: before.outputTokens + (usage?.outputTokens ?? 0),
    ...(usage?.reasoningTokens && { reasoningTokens: (before.reasoningTokens ?? 0) + usage.reasoningTokens }),
    costUsd: before.costUsd === null || cost === null ? null : before.costUsd + cost.usd,
  };
  return {
    rows: known ? spending.rows.map((other) => (other === known ? row : other)) : [...spending.rows, row],
    complete: spending.complete && usage !== null,
    pricedUsd: spending.pricedUsd + (cost?.usd ?? 0),
    last: usage ? { tokens: usage.inputTokens + usage.outputTokens, usd: cost?.usd ?? 0 } : spending.last,
  };
}

export function totalUsage({ rows, complete }: Spending): Usage {
  const sum = (value: (row: SpendingRow) => number): number => rows.reduce((total, row) => total + value(row), 0);
  return {
    inputTokens: sum((row) => row.inputTokens),
    cachedInputTokens: sum((row) => row.cachedInputTokens),
    outputTokens: sum((row) => row.outputTokens),
    costUsd: rows.some((row) => row.costUsd === null) ? null : sum((row) => row.costUsd ?? 0),
    complete,
  };
}

/** What a run's view and its row say of its cost. */
export interface Spent {
  usage: Usage;
  pricedUsd: number;
}

/** Whether the cost is exact, is at least `pricedUsd`, or is not known at all. */
export function certaintyOf({ usage: { costUsd, complete }, pricedUsd }: Spent): "exact" | "at_least" | "unpriced" {
  if (costUsd === null) return pricedUsd > 0 ? "at_least" : "unpriced";
  return complete ? "exact" : "at_least";
}

export function describeCost(spent: Spent, atLeast = "≥"): string {
  const certainty = certaintyOf(spent);
  if (certainty === "at_least") return `${atLeast} ${dollars(spent.pricedUsd)}`;
  return dollars(spent.usage.costUsd);
}
