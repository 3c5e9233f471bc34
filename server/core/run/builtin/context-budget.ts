import { imagesIn, messageText, type Message } from "../../model/conversation";
import type { BuiltinState, Conversation } from "./state";

/** For a model whose context size is not known. An overflow corrects it. */
export const USUAL_CONTEXT = 128_000;
export const SMALLEST_CONTEXT = 4096;

const CHARACTERS_PER_TOKEN = 3;
/** Providers scale an image down to about this. */
export const IMAGE_TOKENS = 1600;

// What tokenizers tend to make one token of: a short word, a few capitals, two digits, two marks, indentation, two
// letters of another alphabet, or any other character. A single space goes with what follows it.
const TOKEN =
  /[A-Z]?[a-z]{1,9}|[A-Z]{1,3}|\d{1,2}|[!-/:-@[-`{-~]{1,2}|\s{2,16}|[\u00c0-\u02af\u0370-\u052f]{1,2}|[^ ]/g;

/** Tokenizers differ, so this errs a little high. Counting characters would be a third too low on JSON and numbers. */
export function estimateTokens(text: string): number {
  return text.match(TOKEN)?.length ?? 0;
}

export function tokensOf(messages: readonly Message[]): number {
  return messages.reduce(
    (sum, message) => sum + estimateTokens(messageText(message)),
    imagesIn(messages).length * IMAGE_TOKENS,
  );
}

/** The best guess at the size of the next request. */
export const sizeOf = ({ tokens, correction }: Conversation): number => tokens + correction;

/** How many characters of this text come to about so many tokens. */
export function charactersFor(text: string, tokens: number): number {
  return Math.floor((text.length * Math.max(0, tokens)) / Math.max(1, estimateTokens(text)));
}

/** The rest of the context is for the reply, and for what the estimate misses. */
export function promptLimit(contextTokens: number): number {
  return Math.floor(contextTokens - Math.min(contextTokens / 4, 16_000 + contextTokens / 50));
}

/** The most characters in one tool result. */
export function resultLimit(contextTokens: number): number {
  return Math.min(100_000, Math.floor((contextTokens / 6) * CHARACTERS_PER_TOKEN));
}

/** The size to plan for: the model's own, unless it has refused less. */
export function contextSize(agent: BuiltinState | null, model: string, known: number | null): number {
  return Math.min(known ?? USUAL_CONTEXT, agent?.overflowed[model] ?? Infinity);
}

/** Beyond this many images in a request, providers refuse it or allow only smaller ones. */
const MOST_IMAGES = 20;

/** Why a tool's picture is not to be added to this conversation, or null. */
export function whyNoRoomForPicture({ messages, inbox, contextTokens }: Conversation): string | null {
  if (contextTokens < 10 * IMAGE_TOKENS) return "your context is too small for one";
  return imagesIn([...messages, ...inbox]).length < MOST_IMAGES ? null : `you have had ${MOST_IMAGES} already`;
}

export function needsCompaction(conversation: Conversation, contextTokens: number): boolean {
  if (conversation.refused) return true;
  if (sizeOf(conversation) <= promptLimit(contextTokens)) return false;
  // What is too large by itself can't be helped, and must not be compacted again at every step.
  const droppable = conversation.tokens - conversation.leastTokens;
  return contextTokens < conversation.contextTokens || droppable > contextTokens / 10;
}
