import { withToolsAsText } from "../agents/models/text-tools";
import { UserFacingError } from "../core/base/errors";
import { toolCalls, type Message } from "../core/model/conversation";
import type { RunEvent } from "../core/run/events";
import { isBuiltin } from "../core/run/state";
import { entryOf, type TimelineEntry } from "../core/views/timeline";
import type { RunLog } from "../store/log";
import type { PastStates } from "./past-states";

/** How far a tool's result can be from the reply that called it, for all but the longest replies. */
const NEARBY = 60;

/** One event in full. For a tool's result, also the arguments as the model wrote them. */
export async function stepOf(
  log: RunLog,
  runId: string,
  seq: number,
): Promise<{ event: RunEvent; input: string | null }> {
  const after = Math.max(0, seq - NEARBY);
  const events = await log.read(runId, { after, limit: seq - after });
  const event = events.find((logged) => logged.seq === seq)?.event;
  if (!event) throw new UserFacingError("not_found", `Run ${runId} has no step ${seq}: choose one in its timeline.`);
  const calls = events.flatMap((logged) =>
    logged.event.type === "model.replied" ? toolCalls(logged.event.parts) : [],
  );
  const call = "callId" in event ? calls.findLast(({ callId }) => callId === event.callId) : undefined;
  return { event, input: call?.input ?? (event.type === "tool.finished" ? event.input : null) ?? null };
}

const EVENTS_AT_A_TIME = 1000;

/** Every step before `before` that failed, however far back. */
export async function failuresOf(log: RunLog, runId: string, before: number): Promise<TimelineEntry[]> {
  const failures: TimelineEntry[] = [];
  for (let after = 0; after < before - 1; after += EVENTS_AT_A_TIME) {
    const events = await log.read(runId, { after, limit: Math.min(EVENTS_AT_A_TIME, before - 1 - after) });
    if (events.length === 0) break;
    failures.push(...events.map(entryOf).filter(({ failed }) => failed));
  }
  return failures;
}

export interface Prompt {
  model: string;
  system: string;
  /** The latest ones, and how many came before those. */
  messages: Message[];
  earlier: number;
  tools: { name: string; description: string | undefined; schema: string }[];
}

/** What is said to the model between two of its replies is sent as one message. */
function inTurns(messages: readonly Message[]): Message[] {
  const turns: Message[] = [];
  for (const message of messages) {
    const previous = turns.at(-1);
    if (previous?.role === "user" && message.role === "user") {
      const images = [...(previous.images ?? []), ...(message.images ?? [])];
      turns[turns.length - 1] = { role: "user", text: `${previous.text}\n\n${message.text}`, images };
    } else turns.push(message);
  }
  return turns;
}

/** The latest request to the model at or before `seq`. A prompt is a function of the log, so none has to be stored. */
export async function promptOf(past: PastStates, runId: string, seq: number, most = Infinity): Promise<Prompt> {
  const run = await past.atRequest(runId, seq);
  if (!run || !isBuiltin(run) || !run.agent.conversation)
    throw new UserFacingError("not_found", "The model had not been asked yet at this step.");
  const { model, system, messages, textTools } = run.agent.conversation;
  // The tools bring in the compiler, which would slow the start of every command.
  const { definitionsFor } = await import("../agents/builtin/tools/catalog");
  const definitions = definitionsFor(run);
  const sent = textTools ? withToolsAsText(system, messages, definitions) : { system, messages: inTurns(messages) };
  const tools = (textTools ? [] : definitions).map(({ name, description, inputSchema }) => {
    return { name, description, schema: JSON.stringify(inputSchema) };
  });
  const earlier = Math.max(0, sent.messages.length - most);
  return { model: model ?? "", system: sent.system, messages: sent.messages.slice(earlier), earlier, tools };
}
