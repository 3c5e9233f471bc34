import { listSome } from "../../base/text";
import { imagesOf } from "../../model/attachment";
import { replyText, type UserMessage } from "../../model/conversation";
import { spend } from "../../model/spending";
import { withQuestion } from "../answering";
import { noteText, type EventOf, type Phase } from "../events";
import type { Patch } from "../patch";
import type { BuiltinRun, Work } from "../state";
import { afterFailure } from "../under-way";
import type { Current, CurrentEvent } from "../upcast";
import { sizeOf, SMALLEST_CONTEXT } from "./context-budget";
import {
  append,
  compacted,
  measured,
  opened,
  requested,
  showRetrieved,
  tell,
  withoutPending,
  withPicture,
  workingOn,
} from "./conversation";
import { handedOver, hear } from "./hear";
import { NO_REPETITION } from "../loops";
import { FRESH_COUNTERS, type BuiltinState, type Conversation } from "./state";

/** Errors that say the model couldn't form a call, as opposed to a well-formed call that didn't work. */
const MALFORMED_CALL = ["unknown_tool", "invalid_input"];
/** Those whose target is a path. */
const FILE_TOOLS = ["read_file", "list_directory", "edit_file", "write_file", "rename"];

/** What an event means to the built-in agent. It sees every event of its run. */
export function evolveBuiltin(run: BuiltinRun, event: CurrentEvent): Patch {
  const { agent } = run;
  switch (event.type) {
    case "run.resumed":
    case "checks.changed":
    case "pull.handed":
      return { agent: FRESH_COUNTERS };
    case "change.replaced":
      return { agent: { ...FRESH_COUNTERS, account: "doubtful" }, work: { answer: null } };
    case "phase.entered":
      return { agent: enterPhase(run, event.phase) };
    case "question.asked":
      return withQuestion(run, event);
    case "mcp.listed":
      return { agent: { mcp: { tools: event.tools, problems: event.problems } } };
    case "conversation.opened": {
      const patch = beginTurn(run, opened(event), event);
      const background = event.earlier?.background ?? agent.background;
      return { ...patch, agent: { ...patch.agent, background }, work: { ...patch.work, unheard: false } };
    }
    case "tool.started":
      // The approval is used up now, so that a command which a crash interrupts goes back to a person.
      return { work: { allowedCall: null } };
    case "context.retrieved": {
      const text = showRetrieved(event);
      const { conversation } = agent;
      return {
        agent: { retrieved: true, conversation: conversation && text ? tell(conversation, { text }) : conversation },
      };
    }
    default:
      return agent.conversation ? evolveConversation(run, agent.conversation, event) : {};
  }
}

function enterPhase({ phase: from, agent }: BuiltinRun, phase: Phase): Partial<BuiltinState> {
  const retrieved = agent.retrieved && phase !== "retrieve" && phase !== "verify";
  // A model that has stopped getting anywhere does better without what led it there.
  if (!agent.conversation || (from === "verify" && phase === "plan")) return { retrieved, conversation: null };
  // Edits that came in one reply with their plan are still to be made.
  const goesOn = phase === "retrieve" || (from === "retrieve" && phase === "edit");
  const carried = goesOn ? agent.conversation : withoutPending(agent.conversation);
  return { retrieved, conversation: { ...carried, briefed: false } };
}

function beginTurn(
  { phase, work, change, setup }: BuiltinRun,
  conversation: Conversation,
  { summarize = false }: { summarize?: boolean },
): Patch {
  const paths = [...(work.plan?.files ?? []), ...change.files.map(({ path }) => path)];
  return {
    agent: {
      conversation: workingOn(conversation, paths, setup?.ruleFolders),
      repetition: NO_REPETITION,
      hasSummarizer: summarize,
      untoldQuestions: [],
    },
    work: { attempts: work.attempts + Number(phase === "edit"), answer: null },
    change: { handEdited: false },
  };
}

function evolveConversation(run: BuiltinRun, conversation: Conversation, event: CurrentEvent): Patch {
  const { agent, work, task } = run;
  const told = (said: Omit<UserMessage, "role">): Patch => ({ agent: { conversation: tell(conversation, said) } });
  const concluded = { conversation: { ...conversation, concluded: true } };
  switch (event.type) {
    case "note.added":
    case "note.sent": {
      const images = imagesOf(event.attachments);
      return told({ text: noteText(event), images: images.length > 0 ? images : undefined });
    }
    case "loop.noticed": {
      const repetition = { ...agent.repetition, sinceHint: 0 };
      return { agent: { conversation: tell(conversation, { text: event.hint }), repetition } };
    }
    case "rules.shown": {
      const rulesShown = [...conversation.rulesShown, ...event.folders];
      const shown = { ...conversation, rulesShown, rulesDue: [] };
      return { agent: { conversation: event.text ? tell(shown, { text: event.text }) : shown } };
    }
    case "files.formatted":
      return event.paths.length > 0
        ? told({ text: `The formatter has rewritten ${listSome(event.paths, 20)}: read before you edit there.` })
        : {};
    case "change.rebased":
      return told({
        text: `${event.moved ?? task.target} has moved, and your change is now on its new tip. Files may have changed.`,
      });
    case "files.changed": {
      const paths = event.changed.map(({ path }) => path);
      // A file that leaves the change after the agent has finished is still in its account.
      const account = run.phase === "verify" && event.restored.length > 0 ? "doubtful" : agent.account;
      return { agent: { account, conversation: workingOn(conversation, paths, run.setup?.ruleFolders) } };
    }
    case "conversation.continued": {
      const { route, turn, text, system = conversation.system } = event;
      const next = { ...tell(conversation, { text, turn }), route, system, briefed: true, concluded: false };
      return beginTurn(run, next, event);
    }
    case "conversation.compacted":
      return {
        agent: { conversation: compacted(conversation, event) },
        work: afterCompaction(work, conversation, event),
      };
    case "model.requested":
      return { agent: { conversation: requested(conversation, event) }, work: { unheard: false, answer: null } };
    case "model.failed": {
      const overflowed = event.cause === "overflow" && overflow(agent, conversation);
      return {
        agent: { modelFailures: [...agent.modelFailures, event], ...overflowed },
        work: afterFailure(work, event),
      };
    }
    case "model.replied": {
      const heard = hear(run, measured(conversation, event.usage), event);
      const spending = spend(work.spending, { route: conversation.route, model: conversation.model ?? "", ...event });
      const counted = { ...heard.work, steps: work.steps + 1, spending };
      return { ...heard, agent: { ...heard.agent, modelFailures: [] }, work: counted };
    }
    case "tool.finished":
      return { agent: withResult(run, conversation, event) };
    case "plan.submitted": {
      const done = (task.doneBy === "agent" && event.done) || task.done;
      return { agent: concluded, work: { plan: event.plan }, task: { ...task, done } };
    }
    case "edit.finished": {
      const finished = handedOver(run, event);
      const remark = replyText(conversation.messages.findLast((message) => message.role === "assistant")?.parts ?? []);
      return { ...finished, agent: { ...finished.agent, ...concluded }, work: { remark } };
    }
    case "answer.given":
      return { agent: concluded, work: { answer: event.text } };
    default:
      return {};
  }
}

function afterCompaction(
  { steps, spending, unheard }: Work,
  { route }: Conversation,
  { summarized, holdsNotes }: Current<"conversation.compacted">,
): Partial<Work> {
  if (!summarized) return { unheard: unheard && !holdsNotes };
  return { steps: steps + 1, spending: spend(spending, { route, ...summarized }) };
}

function overflow({ overflowed }: BuiltinState, conversation: Conversation): Partial<BuiltinState> {
  const fits = Math.max(SMALLEST_CONTEXT, Math.floor(0.9 * Math.min(sizeOf(conversation), conversation.contextTokens)));
  return {
    overflowed: { ...overflowed, [conversation.model ?? ""]: fits },
    conversation: { ...conversation, refused: true },
  };
}

function withResult(
  { agent, setup }: BuiltinRun,
  before: Conversation,
  event: EventOf<"tool.finished">,
): Partial<BuiltinState> {
  const { callId, name, target, output, error, picture } = event;
  const answered = append(before, { role: "tool", callId, name, text: output, failed: error !== null });
  const after = picture?.isSent ? withPicture(answered, picture) : answered;
  // A reply counts once, however many of its calls are malformed.
  const isFirst = before.messages.at(-1)?.role === "assistant";
  const paths = FILE_TOOLS.includes(name) ? [target] : [];
  return {
    malformedReplies: MALFORMED_CALL.includes(error ?? "") ? agent.malformedReplies + Number(isFirst) : 0,
    conversation: { ...workingOn(after, paths, setup?.ruleFolders), pending: before.pending.slice(1) },
  };
}
