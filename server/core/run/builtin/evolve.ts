import { messageText, replyText, toolCalls, type Message } from "../../model/conversation";
import { spend } from "../../model/spending";
import { noteText, type EventOf } from "../events";
import type { Patch } from "../patch";
import type { BuiltinRun, Work } from "../state";
import type { Current, CurrentEvent } from "../upcast";
import { estimateTokens, SMALLEST_CONTEXT } from "./context-budget";
import { callKey, NO_REPETITION, withReply } from "./loops";
import { FRESH_COUNTERS, type BuiltinState, type Conversation, type Exchange } from "./state";

/** Errors that say the model couldn't form a call, as opposed to a well-formed call that didn't work. */
const MALFORMED_CALL = ["unknown_tool", "invalid_input"];

/** What an event means to the built-in agent. It sees every event of its run. */
export function evolveBuiltin(run: BuiltinRun, event: CurrentEvent): Patch {
  const { agent, work } = run;
  switch (event.type) {
    case "run.resumed":
    case "checks.changed":
    case "change.replaced":
      return { agent: FRESH_COUNTERS };
    case "phase.entered": {
      const keepsFiles = event.phase !== "retrieve" && event.phase !== "verify";
      return { agent: { conversation: null, workingSet: keepsFiles ? agent.workingSet : null } };
    }
    case "context.retrieved":
      return { agent: { workingSet: event.files } };
    case "mcp.listed":
      return { agent: { mcp: { tools: event.tools, problems: event.problems } } };
    case "conversation.opened": {
      const afterGate = run.gate.kind === "judged";
      const conversation = { ...begin(event), route: event.route, afterGate, exchanges: [], firstInView: 0 };
      return {
        agent: { conversation, repetition: NO_REPETITION, wantsSummary: event.summarize ?? false },
        work: { attempts: work.attempts + Number(run.phase === "edit"), unheard: false },
        change: { handEdited: false },
      };
    }
    case "tool.started":
      // The approval is used up now, so that a command which a crash interrupts goes back to a person.
      return { work: { allowedCall: null } };
    case "summary.written":
      return {
        agent: { wantsSummary: false },
        change: { summary: event.summary },
        work: { steps: work.steps + 1, spending: spend(work.spending, { route: "summarize", ...event }) },
      };
    case "summary.failed":
      return { agent: { wantsSummary: false }, work: afterFailure(work, event) };
    default:
      return agent.conversation ? evolveConversation(run, agent.conversation, event) : {};
  }
}

/** Within a conversation messages are only ever appended, which keeps providers' caches valid. */
function evolveConversation(run: BuiltinRun, conversation: Conversation, event: CurrentEvent): Patch {
  const { agent, work } = run;
  const withNote = (text: string): Conversation => ({ ...conversation, inbox: [...conversation.inbox, text] });
  const concluded = { conversation: { ...conversation, concluded: true } };
  switch (event.type) {
    case "note.added":
    case "note.sent":
      return { agent: { conversation: withNote(noteText(event)) } };
    case "loop.noticed":
      return { agent: { conversation: withNote(event.hint), repetition: { ...agent.repetition, sinceHint: 0 } } };
    case "conversation.compacted": {
      const { route, model, afterGate, exchanges } = conversation;
      const firstInView = exchanges.length - event.kept;
      const compacted = { ...begin(event), route, model, afterGate, exchanges, firstInView };
      return { agent: { conversation: compacted }, work: { unheard: false } };
    }
    case "model.requested": {
      const notes = conversation.inbox.map((text): Message => ({ role: "user", text }));
      const { model, textTools = false, contextTokens = conversation.contextTokens } = event;
      const asking = { ...append(conversation, ...notes), inbox: [], concluded: false, refused: false };
      return { agent: { conversation: { ...asking, model, textTools, contextTokens } }, work: { unheard: false } };
    }
    case "model.failed": {
      const overflowed = event.cause === "overflow" && overflow(agent, conversation);
      return {
        agent: { modelFailures: [...agent.modelFailures, event], ...overflowed },
        work: afterFailure(work, event),
      };
    }
    case "model.replied": {
      const heard = hear(run, measured(conversation, event), event);
      const spending = spend(work.spending, { route: conversation.route, model: conversation.model ?? "", ...event });
      return { ...heard, agent: { ...heard.agent, modelFailures: [] }, work: { steps: work.steps + 1, spending } };
    }
    case "tool.finished":
      return { agent: withResult(agent, conversation, event) };
    case "plan.submitted":
      return { agent: concluded, work: { plan: event.plan } };
    case "edit.finished":
      return { agent: concluded, change: { summary: event.summary } };
    default:
      return {};
  }
}

function begin({
  system,
  prompt,
  contextTokens,
  toolTokens,
}: Current<"conversation.opened" | "conversation.compacted">): Omit<
  Conversation,
  "route" | "afterGate" | "exchanges" | "firstInView"
> {
  const tokens = estimateTokens(system) + estimateTokens(prompt) + toolTokens;
  return {
    system,
    messages: [{ role: "user", text: prompt }],
    model: null,
    textTools: false,
    pending: [],
    inbox: [],
    concluded: false,
    contextTokens,
    tokens,
    openingTokens: tokens,
    unseen: 0,
    refused: false,
  };
}

/** A reply that broke off may have been charged for, so the totals are no longer known to be complete. */
function afterFailure({ spending }: Work, { partial }: { partial: boolean }): Partial<Work> {
  return { spending: { ...spending, complete: spending.complete && !partial } };
}

function append(conversation: Conversation, ...messages: Message[]): Conversation {
  const tokens = messages.reduce((sum, message) => sum + estimateTokens(messageText(message)), conversation.tokens);
  return { ...conversation, tokens, messages: [...conversation.messages, ...messages] };
}

function overflow({ overflowed }: BuiltinState, conversation: Conversation): Partial<BuiltinState> {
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

function hear({ agent, phase }: BuiltinRun, conversation: Conversation, event: EventOf<"model.replied">): Patch {
  const reply: Message = { role: "assistant", parts: event.parts };
  const text = replyText(event.parts);
  const pending = toolCalls(event.parts);
  const retry = (...messages: Message[]): Patch => ({
    agent: { malformedReplies: agent.malformedReplies + 1, conversation: append(conversation, ...messages) },
  });
  if (event.truncated) {
    return retry({ role: "user", text: "Your reply hit the output limit and was discarded. Take smaller steps." });
  }
  if (pending.length > 0) {
    const repetition = withReply(agent.repetition, pending);
    return { agent: { repetition, conversation: { ...append(conversation, reply), pending } } };
  }
  if (!text) return retry({ role: "user", text: "Your reply was empty. Go on by calling a tool." });
  if (phase === "plan") return retry(reply, { role: "user", text: "Call submit_plan to go on." });
  return {
    agent: { malformedReplies: 0, conversation: { ...append(conversation, reply), concluded: true } },
    change: { summary: text },
  };
}

function withResult(agent: BuiltinState, before: Conversation, event: EventOf<"tool.finished">): Partial<BuiltinState> {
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
    malformedReplies: MALFORMED_CALL.includes(error ?? "") ? agent.malformedReplies + Number(reply !== null) : 0,
    rereads: agent.rereads + Number(readsWhatWasDropped(before, exchange)),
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
