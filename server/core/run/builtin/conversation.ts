import { listSome } from "../../base/text";
import type { Image } from "../../model/attachment";
import { unsigned, type Message, type TokenUsage, type UserMessage } from "../../model/conversation";
import type { EventOf } from "../events";
import type { Current } from "../upcast";
import { estimateTokens, tokensOf } from "./context-budget";
import type { ShownFile } from "./events";
import type { Conversation } from "./state";

// The few ways in which a conversation changes.

/** After a compaction, the rules of this many folders are shown again at once. */
const RECENT_FOLDERS = 3;

type Opening = Current<"conversation.opened" | "conversation.compacted">;

function around(
  { system, prompt, images, turn, contextTokens, toolTokens }: Opening,
  before: readonly Message[],
  after: readonly Message[],
): Pick<Conversation, "system" | "messages" | "contextTokens" | "tokens" | "leastTokens" | "correction" | "refused"> {
  const opening: Message = { role: "user", text: prompt, images, turn };
  const leastTokens = estimateTokens(system) + toolTokens + tokensOf([opening, ...after]);
  const messages = [...before, opening, ...after];
  const tokens = leastTokens + tokensOf(before);
  return { system, messages, contextTokens, tokens, leastTokens, correction: 0, refused: false };
}

export function opened(event: Current<"conversation.opened">): Conversation {
  return {
    ...around(event, event.earlier?.messages ?? [], []),
    route: event.route,
    model: null,
    binding: event.earlier?.binding ?? null,
    textTools: false,
    pending: [],
    inbox: [],
    briefed: true,
    concluded: false,
    compacted: false,
    rulesShown: [],
    rulesDue: [],
  };
}

export function compacted(conversation: Conversation, event: Current<"conversation.compacted">): Conversation {
  const { messages, rulesShown } = conversation;
  const inbox = event.holdsNotes ? [] : conversation.inbox;
  const rest = around(event, [], unsigned(messages.slice(messages.length - event.keptMessages)));
  const rulesDue = rulesShown.slice(-RECENT_FOLDERS);
  const tokens = rest.tokens + tokensOf(inbox);
  return { ...conversation, ...rest, tokens, leastTokens: tokens, inbox, compacted: true, rulesShown: [], rulesDue };
}

export function append(conversation: Conversation, ...messages: Message[]): Conversation {
  const tokens = conversation.tokens + tokensOf(messages);
  return { ...conversation, tokens, messages: [...conversation.messages, ...messages] };
}

/** Adds to what the next request will say. */
export function tell(conversation: Conversation, said: Omit<UserMessage, "role">): Conversation {
  const message: UserMessage = { role: "user", ...said };
  return {
    ...conversation,
    tokens: conversation.tokens + tokensOf([message]),
    inbox: [...conversation.inbox, message],
  };
}

/** Few providers take an image in a tool's result, and all take one in a message after the last of those. */
export function withPicture(conversation: Conversation, { name, mediaType, blob }: Image): Conversation {
  return tell(conversation, { text: `[picture of ${name}]`, images: [{ name, mediaType, blob, fromTool: true }] });
}

export function requested(conversation: Conversation, event: EventOf<"model.requested">): Conversation {
  const { model, binding = null, textTools = false, contextTokens = conversation.contextTokens } = event;
  const sent = binding === conversation.binding ? conversation : withoutSignatures(conversation);
  const messages = [...sent.messages, ...sent.inbox];
  return { ...sent, messages, inbox: [], model, binding, textTools, contextTokens, concluded: false, refused: false };
}

function withoutSignatures(conversation: Conversation): Conversation {
  const messages = unsigned(conversation.messages);
  const tokens = conversation.tokens - tokensOf(conversation.messages) + tokensOf(messages);
  return { ...conversation, messages, tokens, correction: 0 };
}

/** A count far below the estimate is not believed: a server may count only what it has not cached, or not cut off. */
export function measured(conversation: Conversation, usage: TokenUsage | null): Conversation {
  const correction = (usage?.inputTokens ?? 0) - conversation.tokens + tokensOf(conversation.inbox);
  return correction < -conversation.tokens / 4 ? conversation : { ...conversation, correction };
}

/** Providers refuse a history in which a call has no result. */
export function withoutPending(conversation: Conversation): Conversation {
  const text = "not_run: A person stepped in before this call had a result.";
  const results = conversation.pending.map(({ callId, name }): Message => ({
    role: "tool",
    callId,
    name,
    text,
    failed: true,
  }));
  return results.length > 0 ? { ...append(conversation, ...results), pending: [] } : conversation;
}

/** Notes which of the folders with rules of their own these paths lie in. */
export function workingOn(
  conversation: Conversation,
  paths: readonly string[],
  ruleFolders: readonly string[] = [],
): Conversation {
  const { rulesShown, rulesDue } = conversation;
  const entered = ruleFolders.filter(
    (folder) =>
      !rulesShown.includes(folder) &&
      !rulesDue.includes(folder) &&
      paths.some((path) => `${path.replace(/^\.\//, "")}/`.startsWith(`${folder}/`)),
  );
  return entered.length > 0 ? { ...conversation, rulesDue: [...rulesDue, ...entered] } : conversation;
}

export function showFile({ path, text, part }: ShownFile): string {
  return part ? `## Parts of ${path}\n${text}` : `## File ${path}\n${text}\n[end of ${path}]`;
}

export function showRetrieved({ files, leftOut = [] }: EventOf<"context.retrieved">): string {
  const unshown =
    leftOut.length > 0 ? [`There is no room to show all of ${listSome(leftOut, 20)}: read what you need.`] : [];
  return [...files.map(showFile), ...unshown].join("\n\n");
}
