import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { partsOf } from "../request";

const CACHED_WEIGHT = 0.1;

const counted = new Map<string, number>();
const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);

function tokensOf(parts: readonly string[]): number {
  for (const part of parts) if (!counted.has(part)) counted.set(part, countTokens(part));
  return sum(parts.map((part) => counted.get(part) ?? 0));
}

export function tokensIn(request: string): number {
  return tokensOf(partsOf(request));
}

function sharedStart(parts: readonly string[], earlier: readonly string[]): readonly string[] {
  const firstNew = parts.findIndex((part, index) => part !== earlier[index]);
  if (firstNew < 0) return parts;
  const [now = "", before = ""] = [parts[firstNew], earlier[firstNew]];
  let length = 0;
  while (length < now.length && now[length] === before[length]) length++;
  return [...parts.slice(0, firstNew), now.slice(0, length)];
}

/** The input of all requests. What one shares with the start of the one before counts a tenth, as in a cache. */
export function weightedTokens(requests: readonly string[]): number {
  const all = requests.map(partsOf);
  const cached = all.map((parts, index) => tokensOf(sharedStart(parts, all[index - 1] ?? [])));
  return sum(all.map(tokensOf)) - (1 - CACHED_WEIGHT) * sum(cached);
}
