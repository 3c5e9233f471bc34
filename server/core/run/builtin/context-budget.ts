import type { BuiltinState, Conversation, Exchange } from "./state";

/** For a model whose context size is not a setting. An overflow corrects it. */
export const USUAL_CONTEXT = 128_000;
export const SMALLEST_CONTEXT = 4096;

const KEPT_RESULTS = 4;
/** A compaction costs the provider's cache, so it waits until it can drop this much. */
const OLD_RESULTS_TOKENS = 12_000;
const REREADS_TO_DOUBLE = 3;

const CHARACTERS_PER_TOKEN = 3;

// What tokenizers tend to make one token of: a short word, a few capitals, two digits, two marks, indentation, two
// letters of another alphabet, or any other character. A single space goes with what follows it.
const TOKEN =
  /[A-Z]?[a-z]{1,9}|[A-Z]{1,3}|\d{1,2}|[!-/:-@[-`{-~]{1,2}|\s{2,16}|[\u00c0-\u02af\u0370-\u052f]{1,2}|[^ ]/g;

/** Tokenizers differ, so this errs a little high. Counting characters would be a third too low on JSON and numbers. */
export function estimateTokens(text: string): number {
  return text.match(TOKEN)?.length ?? 0;
}

/** How many characters of this text come to about so many tokens. */
export function charactersFor(text: string, tokens: number): number {
  return Math.floor((text.length * Math.max(0, tokens)) / Math.max(1, estimateTokens(text)));
}

/** The rest of the context is for the reply, and for what the estimate misses. */
export const promptLimit = (contextTokens: number): number => Math.floor(contextTokens * 0.75);

/** The most characters in one tool result. */
export function resultLimit(contextTokens: number): number {
  return Math.min(40_000, Math.floor((contextTokens / 6) * CHARACTERS_PER_TOKEN));
}

/** The size to plan for: the setting, unless this model has refused less. */
export function contextSize(
  { overflowed }: BuiltinState,
  model: { name: string; contextTokens: number | null } | null,
): number {
  return Math.min(model?.contextTokens ?? USUAL_CONTEXT, overflowed[model?.name ?? ""] ?? Infinity);
}

/** The results that a compaction keeps whole: the last four, and any more that the model has not seen yet. */
export function recentExchanges({ exchanges, firstInView, unseen }: Conversation): Exchange[] {
  return exchanges.slice(Math.max(firstInView, exchanges.length - Math.max(KEPT_RESULTS, unseen)));
}

/** Finishing outranks saving tokens: a budget doubles whenever the agent keeps reading again what it had dropped. */
export function grown(tokens: number, { rereads }: BuiltinState): number {
  return tokens * 2 ** Math.floor(rereads / REREADS_TO_DOUBLE);
}

export function needsCompaction(agent: BuiltinState, conversation: Conversation): boolean {
  const { exchanges, firstInView, contextTokens, tokens, openingTokens, refused } = conversation;
  if (refused && agent.modelFailures.length > 0) return true;
  // An opening that is too large by itself can't be helped, and must not be made again at every step.
  if (tokens > promptLimit(contextTokens) && tokens - openingTokens > contextTokens / 10) return true;
  const old = exchanges.slice(firstInView, exchanges.length - recentExchanges(conversation).length);
  return old.reduce((sum, exchange) => sum + exchange.tokens, 0) > grown(OLD_RESULTS_TOKENS, agent);
}
