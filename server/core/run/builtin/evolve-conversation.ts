import { messageText, replyText, toolCalls, type Message } from "../../model/conversation";
import { spend } from "../../model/spending";
import type { EventOf } from "../events";
import type { RunState } from "../state";
import { estimateTokens, SMALLEST_CONTEXT } from "./context-budget";
import { callKey, withReply } from "./loops";
import type { Conversation, Exchange } from "./state";

export type ConversationEvent = EventOf<
  | "model.requested"
  | "model.replied"
  | "model.failed"
  | "tool.finished"
  | "loop.noticed"
  | "plan.submitted"
  | "edit.finished"
>;

/** Errors that say the model couldn't form a call, as opposed to a well-formed call that didn't work. */
const MALFORMED_CALL = ["unknown_tool", "invalid_input"];

/** The part of `evolve` that follows one conversation. Messages are only ever appended, which keeps caches valid. */
export function evolveConversation(
  run: RunState,
  conversation: Conversation,
  event: ConversationEvent,
): Partial<RunState> {
  switch (event.type) {
    case "model.requested": {
      const notes = conversation.inbox.map((text): Message => ({ role: "user", text }));
      const { model, textTools = false, contextTokens = conversation.contextTokens } = event;
      const asking = { ...append(conversation, ...notes), inbox: [], concluded: false, refused: false };
      return { conversation: { ...asking, model, textTools, contextTokens }, unheard: false };
    }
    case "model.failed":
      return {
        modelFailures: [...run.modelFailures, event],
        spending: { ...run.spending, complete: run.spending.complete && !event.partial },
        ...(event.cause === "overflow" && overflow(run, conversation)),
      };
    case "model.replied":
      return {
        steps: run.steps + 1,
        modelFailures: [],
        spending: spend(run.spending, { route: conversation.route, model: conversation.model ?? "", ...event }),
        ...hear(run, measured(conversation, event), event),
      };
    case "tool.finished":
      return withResult(run, conversation, event);
    case "loop.noticed":
      return {
        repetition: { ...run.repetition, sinceHint: 0 },
        conversation: { ...conversation, inbox: [...conversation.inbox, event.hint] },
      };
    case "plan.submitted":
      return { plan: event.plan, conversation: { ...conversation, concluded: true } };
    case "edit.finished":
      return { summary: event.summary, conversation: { ...conversation, concluded: true } };
  }
}

function append(conversation: Conversation, ...messages: Message[]): Conversation {
  const tokens = messages.reduce((sum, message) => sum + estimateTokens(messageText(message)), conversation.tokens);
  return { ...conversation, tokens, messages: [...conversation.messages, ...messages] };
}

function overflow({ overflowed }: RunState, conversation: Conversation): Partial<RunState> {
  const fits = Math.max(SMALLEST_CONTEXT, Math.floor(0.9 * Math.min(conversation.tokens, conversation.contextTokens)));
  return {
    overflowed: { ...overflowed, [conversation.model ?? ""]: fits },
    conversation: { ...conversation, refused: true },
  };
}

/** A provider's count corrects the estimate only upwards: a server that cuts a prompt silently counts what is left. */
function measured(conversation: Conversation, { usage }: EventOf<"model.replied">): Conversation {
  const tokens = Math.max(conversation.tokens, usage?.inputTokens ?? 0);
  const openingTokens = conversation.messages.length === 1 ? tokens : conversation.openingTokens;
  return { ...conversation, tokens, openingTokens, unseen: 0 };
}

function hear(run: RunState, conversation: Conversation, event: EventOf<"model.replied">): Partial<RunState> {
  const reply: Message = { role: "assistant", parts: event.parts };
  const text = replyText(event.parts);
  const pending = toolCalls(event.parts);
  const retry = (...messages: Message[]): Partial<RunState> => ({
    malformedReplies: run.malformedReplies + 1,
    conversation: append(conversation, ...messages),
  });
  if (event.truncated) {
    return retry({ role: "user", text: "Your reply hit the output limit and was discarded. Take smaller steps." });
  }
  if (pending.length > 0) {
    return {
      repetition: withReply(run.repetition, pending),
      conversation: { ...append(conversation, reply), pending },
    };
  }
  if (!text) return retry({ role: "user", text: "Your reply was empty. Go on by calling a tool." });
  if (run.phase === "plan") return retry(reply, { role: "user", text: "Call submit_plan to go on." });
  return { malformedReplies: 0, summary: text, conversation: { ...append(conversation, reply), concluded: true } };
}

function withResult(run: RunState, before: Conversation, event: EventOf<"tool.finished">): Partial<RunState> {
  const { callId, name, output, error } = event;
  const after = append(before, { role: "tool", callId, name, text: output, failed: error !== null });
  // What belongs to a whole reply is counted with its first result.
  const previous = before.messages.at(-1);
  const reply = previous?.role === "assistant" ? previous : null;
  const exchange: Exchange = {
    ...event,
    input: before.pending[0]?.input ?? "",
    remark: reply ? replyText(reply.parts) : "",
    tokens: after.tokens - before.tokens + (reply ? estimateTokens(messageText(reply)) : 0),
  };
  return {
    malformedReplies: MALFORMED_CALL.includes(error ?? "") ? run.malformedReplies + Number(reply !== null) : 0,
    rereads: run.rereads + Number(readsWhatWasDropped(before, exchange)),
    conversation: {
      ...after,
      pending: before.pending.slice(1),
      exchanges: [...before.exchanges, exchange],
      unseen: before.unseen + 1,
    },
  };
}

function readsWhatWasDropped({ exchanges, firstInView }: Conversation, read: Exchange): boolean {
  if (read.name !== "read_file" || read.error || read.inView) return false;
  const earlier = exchanges.findLastIndex((other) => other.target === read.target && callKey(other) === callKey(read));
  return earlier >= 0 && earlier < firstInView;
}
