import type { Route, TokenUsage } from "@/server/core/model/conversation";

export function number(value: number): string {
  return value.toLocaleString("en-US");
}

export function compact(value: number): string {
  return value.toLocaleString("en-US", { notation: "compact", maximumFractionDigits: 1 });
}

export function oneDecimal(value: number): string {
  return value.toFixed(1);
}

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

export { duration } from "@/server/core/base/duration";

/** The input count includes cached tokens, and the output count includes reasoning tokens. */
export function describeTokens(
  usage: Omit<TokenUsage, "cacheWriteTokens">,
  format: (tokens: number) => string,
): string {
  const part = (tokens: number | undefined, kind: string): string => (tokens ? ` (${format(tokens)} ${kind})` : "");
  const input = `${format(usage.inputTokens)} tokens in${part(usage.cachedInputTokens, "cached")}`;
  return `${input}, ${format(usage.outputTokens)} out${part(usage.reasoningTokens, "reasoning")}`;
}

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): [string, Item[]][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups];
}

export const ROUTE_WORDS: Record<Route, string> = {
  plan: "Planning",
  generate: "First attempt",
  fix: "Later attempts",
  summarize: "Summary",
};
