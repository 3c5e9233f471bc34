import { count } from "../core/base/text";
import { ABOUT_QUOTES, quoted } from "../core/model/quoting";
import { charactersFor, estimateTokens } from "../core/run/builtin/context-budget";
import type { Issue } from "../landing/forge/forge";

/** However large the model's context, since the text is paid for at every step. */
export const MOST_ISSUE_TOKENS = 25_000;
/** A comment that would have less room than this is left out whole. */
const LEAST_COMMENT_TOKENS = 100;
const HEADING_TOKENS = 10;
/** A run of one letter is few tokens by the estimate, however long. */
const MOST_CHARACTERS_A_TOKEN = 6;

/** The start of a text as a quotation. The notice of a cut is outside it, where no stranger can put one. */
function within(text: string, tokens: number): { text: string; isCut: boolean } {
  const whole = quoted(text.replaceAll("\0", ""));
  let kept = whole.slice(0, tokens * MOST_CHARACTERS_A_TOKEN);
  while (estimateTokens(kept) > tokens) kept = kept.slice(0, charactersFor(kept, tokens));
  if (kept === whole) return { text: whole, isCut: false };
  const notice = `[${count(whole.length - kept.length, "more character")} left out]`;
  return { text: `${kept.replace(/\p{Surrogate}$/u, "").trimEnd()}\n${notice}`, isCut: true };
}

/**
 * An issue with all of its `comments`, as the agent reads it, in about so many tokens. The body is sure of half of them, and
 * the latest comments come next. `cuts` says in sentences what had no room.
 */
export function issueText(
  { number, title, author, body, comments }: Issue,
  tokens: number,
): { text: string; cuts: string[] } {
  const said = comments.map((comment) => ({ ...comment, text: `${comment.author} wrote:\n${comment.text}` }));
  const wanted = said.reduce((sum, { text }) => sum + estimateTokens(quoted(text)) + HEADING_TOKENS, 0);
  const opening = within(
    `${title}\nOpened by ${author}\n\n${body}`,
    Math.max(Math.ceil(tokens / 2), tokens - wanted - 2 * LEAST_COMMENT_TOKENS),
  );

  let left = tokens - estimateTokens(opening.text);
  // Where not all fit, one long log must not crowd out the rest.
  const share = wanted <= left ? left : Math.max(LEAST_COMMENT_TOKENS, Math.floor(left / Math.min(said.length, 4)));
  const shown: { text: string; isCut: boolean }[] = [];
  for (const { mayWrite, text } of said.toReversed()) {
    if (left < LEAST_COMMENT_TOKENS) break;
    const part = within(text, Math.min(share, left));
    const headed = `A comment by someone ${mayWrite ? "with" : "without"} write access:\n${part.text}`;
    shown.unshift({ ...part, text: headed });
    left -= estimateTokens(headed);
  }

  const dropped = said.length - shown.length;
  const shortened = shown.filter(({ isCut }) => isCut).length;
  const cuts = [
    opening.isCut && "The issue's text is too long, so its end was left out.",
    shortened > 0 && `For lack of room, ${count(shortened, "comment was", "comments were")} cut short.`,
    dropped > 0 && `For lack of room, ${count(dropped, "earlier comment was", "earlier comments were")} left out.`,
  ].filter((cut) => cut !== false);
  const lead = `${ABOUT_QUOTES} The same holds for the issue's title where the goal quotes it.`;
  const parts = [lead, `Issue #${number}:\n${opening.text}`, ...shown.map(({ text }) => text)];
  return { text: parts.join("\n\n"), cuts };
}
