import type { Conversation } from "./agent-state";
import { replyText, toolCalls, type Message } from "./conversation";
import type { EventOf } from "./events";
import { spend } from "./spending";
import type { RunState } from "./state";

export type ConversationEvent = EventOf<
  "model.requested" | "model.replied" | "model.failed" | "tool.finished" | "plan.submitted" | "edit.finished"
>;

/** Errors that say the model couldn't form a call, as opposed to a well-formed call that didn't work. */
const MALFORMED_CALL = ["unknown_tool", "invalid_input"];

/** The part of `evolve` that follows one conversation. Messages are only ever appended, which keeps caches valid. */
export function evolveConversation(
  run: RunState,
  conversation: Conversation,
  event: ConversationEvent,
): Partial<RunState> {
  const withMessages = (...messages: Message[]): Conversation => ({
    ...conversation,
    messages: [...conversation.messages, ...messages],
  });

  switch (event.type) {
    case "model.requested": {
      const notes = conversation.inbox.map((text): Message => ({ role: "user", text }));
      const asking = { ...withMessages(...notes), inbox: [], model: event.model, concluded: false };
      return { conversation: asking, unheard: false };
    }
    case "model.failed":
      return {
        modelFailures: [...run.modelFailures, event],
        spending: { ...run.spending, complete: run.spending.complete && !event.partial },
      };
    case "model.replied": {
      const counted = {
        steps: run.steps + 1,
        modelFailures: [],
        spending: spend(run.spending, { route: conversation.route, model: conversation.model ?? "", ...event }),
      };
      const reply: Message = { role: "assistant", parts: event.parts };
      const text = replyText(event.parts);
      const pending = toolCalls(event.parts);
      const retry = (...messages: Message[]): Partial<RunState> => ({
        ...counted,
        malformedReplies: run.malformedReplies + 1,
        conversation: withMessages(...messages),
      });
      if (event.truncated) {
        return retry({ role: "user", text: "Your reply hit the output limit and was discarded. Take smaller steps." });
      }
      if (pending.length > 0) return { ...counted, conversation: { ...withMessages(reply), pending } };
      if (!text) return retry({ role: "user", text: "Your reply was empty. Go on by calling a tool." });
      if (run.phase === "plan") return retry(reply, { role: "user", text: "Call submit_plan to go on." });
      return {
        ...counted,
        malformedReplies: 0,
        summary: text,
        conversation: { ...withMessages(reply), concluded: true },
      };
    }
    case "tool.finished": {
      const { callId, name, output, error } = event;
      const result: Message = { role: "tool", callId, name, text: output, failed: error !== null };
      // One reply counts once, however many of its calls are malformed.
      const isFirstResult = conversation.messages.at(-1)?.role === "assistant";
      const malformed = MALFORMED_CALL.includes(error ?? "");
      return {
        malformedReplies: malformed ? run.malformedReplies + Number(isFirstResult) : 0,
        conversation: { ...withMessages(result), pending: conversation.pending.slice(1) },
      };
    }
    case "plan.submitted":
      return { plan: event.plan, conversation: { ...conversation, concluded: true } };
    case "edit.finished":
      return { summary: event.summary, conversation: { ...conversation, concluded: true } };
  }
}
