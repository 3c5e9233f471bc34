import type { Conversation, Exchange } from "./agent-state";
import type { RunState } from "./state";

/** For a model whose context size is not a setting. An overflow corrects it. */
export const USUAL_CONTEXT = 128_000;
export const SMALLEST_CONTEXT = 4096;

const KEPT_RESULTS = 4;
/** A compaction costs the provider's cache, so it waits until it can drop this much. */
const OLD_RESULTS_TOKENS = 12_000;
const REREADS_TO_DOUBLE = 3;

const CHARACTERS_PER_TOKEN = 3.5;

/** Tokenizers differ, so this errs high: code runs at 3 to 4 characters a token, and other scripts at about one. */
export function estimateTokens(text: string): number {
  const foreign = text.length - text.replace(/[^\0-\x7f]+/g, "").length;
  return Math.ceil((text.length - foreign) / CHARACTERS_PER_TOKEN) + foreign;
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
  { overflowed }: Pick<RunState, "overflowed">,
  model: { name: string; contextTokens: number | null } | null,
): number {
  return Math.min(model?.contextTokens ?? USUAL_CONTEXT, overflowed[model?.name ?? ""] ?? Infinity);
}

/** The results that a compaction keeps whole: the last four, and any more that the model has not seen yet. */
export function recentExchanges({ exchanges, firstInView, unseen }: Conversation): Exchange[] {
  return exchanges.slice(Math.max(firstInView, exchanges.length - Math.max(KEPT_RESULTS, unseen)));
}

/** Finishing outranks saving tokens: a budget doubles whenever the agent keeps reading again what it had dropped. */
export function grown(tokens: number, { rereads }: Pick<RunState, "rereads">): number {
  return tokens * 2 ** Math.floor(rereads / REREADS_TO_DOUBLE);
}

export function needsCompaction(run: RunState, conversation: Conversation): boolean {
  const { exchanges, firstInView, contextTokens, tokens, openingTokens, refused } = conversation;
  if (refused && run.modelFailures.length > 0) return true;
  // An opening that is too large by itself can't be helped, and must not be made again at every step.
  if (tokens > promptLimit(contextTokens) && tokens - openingTokens > contextTokens / 10) return true;
  const old = exchanges.slice(firstInView, exchanges.length - recentExchanges(conversation).length);
  return old.reduce((sum, exchange) => sum + exchange.tokens, 0) > grown(OLD_RESULTS_TOKENS, run);
}
