import type { ReplyPart } from "../../core/model/conversation";

// Some servers leave a model's reasoning in its text. What it only thought is neither a call nor its words.

const NAMES = String.raw`(?:\w+:)?(?:think|thinking|thought|reasoning)`;
const OPENS = String.raw`<${NAMES}>|\[THINK\]|◁think▷|<\|channel>thought|<\|channel\|>analysis<\|message\|>`;
const CLOSES = String.raw`</${NAMES}>|\[/THINK\]|◁/think▷|<channel\|>|<\|end\|>(?:<\|start\|>assistant)(?:<\|channel\|>final<\|message\|>)?`;
const TAG = new RegExp(`(${OPENS})|${CLOSES}|\`\`\``, "g");

export interface Span {
  start: number;
  end: number;
}

/** `callsIn` gives the whole calls in a text. A tag inside one is a part of its arguments. */
export function withThoughtsApart(part: ReplyPart, callsIn: (text: string) => Span[]): ReplyPart[] {
  if (part.type !== "text") return [part];
  const { text } = part;
  const tags = [...text.matchAll(TAG)];
  if (tags.every(([tag]) => tag === "```")) return [part];
  const calls = callsIn(text);

  const parts: ReplyPart[] = [];
  let done = 0;
  const take = (type: "text" | "reasoning", end: number, next: number): void => {
    const piece = text.slice(done, end).trim();
    if (piece) parts.push({ type, text: piece });
    done = next;
  };
  let opened: (Span & { isFenced: boolean }) | null = null;
  let isFenced = false;
  for (const { 0: tag, 1: opens, index: start } of tags) {
    const end = start + tag.length;
    if (calls.some((call) => call.start <= start && start < call.end)) continue;
    if (tag === "```") isFenced = !isFenced;
    else if (text[start - 1] === "`" && text[end] === "`" && text[end + 1] !== "`") continue;
    else if (opens) opened ??= { start, end, isFenced };
    else {
      // A pair in a block of code is an example. With no opening tag, the chat template has written that one.
      if (opened && !opened.isFenced) take("text", opened.start, opened.end);
      if (!opened?.isFenced || !isFenced) {
        take("reasoning", start, end);
        isFenced = false;
      }
      opened = null;
    }
  }
  // A thought that never ends begins a line. Elsewhere the tag is only spoken of.
  const isUnfinished = opened && !opened.isFenced && /(^|\n)$/.test(text.slice(done, opened.start));
  if (opened && isUnfinished) take("text", opened.start, opened.end);
  if (done === 0) return [part];
  take(isUnfinished ? "reasoning" : "text", text.length, text.length);
  return parts;
}
