import { isDeepStrictEqual } from "node:util";
import { composeOpening, type Sources } from "../../../agents/builtin/context/opening";
import { definitionsFor, toolNames } from "../../../agents/builtin/tools/catalog";
import { askModel } from "../../../agents/models/ask-model";
import { exampleReply } from "../../../agents/models/example-script";
import { hasSummarizer, resolveModel, type ModelConnection } from "../../../config/model-connection";
import { UserFacingError } from "../../../core/base/errors";
import { count } from "../../../core/base/text";
import { SCRIPTED_MODEL, type Route } from "../../../core/model/conversation";
import { parseModelName } from "../../../core/model/model-name";
import { contextSize, promptLimit } from "../../../core/run/builtin/context-budget";
import type { Conversation } from "../../../core/run/builtin/state";
import type { RunEvent } from "../../../core/run/events";
import { evolve } from "../../../core/run/evolve";
import { nextStep } from "../../../core/run/next-step";
import type { RunState } from "../../../core/run/state";
import type { Session } from "../../session";

/** The example's script would otherwise be over before a person could follow it. */
const SCRIPTED_PAUSE_MS = 400;

export function connect(session: Session, run: RunState, route: Route): ModelConnection | UserFacingError {
  const { home, env } = session.app.config;
  try {
    return resolveModel(home, env, route, run.task);
  } catch (error) {
    if (error instanceof UserFacingError) return error;
    throw error;
  }
}

export async function sourcesFor(session: Session, run: RunState, route: Route): Promise<Sources> {
  const { base, tree } = await session.snapshot(run);
  // A model that can't be had is reported when it is asked.
  const connection = connect(session, run, route);
  const contextTokens = contextSize(run, connection instanceof UserFacingError ? null : connection);
  return { clone: session.clone, base, tree, contextTokens };
}

/** If a note has arrived meanwhile, the prompt lacks it. Then nothing is recorded, and the step is taken again. */
async function recordOpening(session: Session, run: RunState, event: RunEvent): Promise<void> {
  await session.decide((latest) => (latest.notes.length === run.notes.length ? [event] : []));
}

/** Within a conversation the tools stay the same, which keeps providers' caches valid. */
async function withListedTools(session: Session, run: RunState): Promise<RunState> {
  const listed = await session.servers?.list(session.signal);
  return !listed || isDeepStrictEqual(listed, run.mcp) ? run : session.record([{ type: "mcp.listed", ...listed }]);
}

export async function openConversation(session: Session, before: RunState, route: Route): Promise<void> {
  const { home, env } = session.app.config;
  const run = await withListedTools(session, before);
  const opening = await composeOpening(run, await sourcesFor(session, run, route));
  const summarize = hasSummarizer(home, env, run.task) || undefined;
  await recordOpening(session, run, { type: "conversation.opened", route, ...opening, summarize });
}

export async function compact(session: Session, run: RunState): Promise<void> {
  const opening = await composeOpening(run, await sourcesFor(session, run, conversationOf(run).route));
  await recordOpening(session, run, { type: "conversation.compacted", ...opening });
}

export async function requestReply(session: Session, run: RunState, delayMs: number): Promise<void> {
  const { signal } = session;
  if (run.task.model === SCRIPTED_MODEL) {
    const asked = await session.record([{ type: "model.requested", model: SCRIPTED_MODEL }]);
    await session.app.clock.sleep(SCRIPTED_PAUSE_MS, signal);
    await session.record([exampleReply(asked)], { actor: "model" });
    return;
  }
  if (delayMs > 0) {
    await session.noteWait(true);
    await session.app.clock.sleep(delayMs, signal);
    await session.noteWait(false);
  }

  const next = prepareRequest(session, run);
  if (next === "compact") return compact(session, run);
  const recorded = await session.record([next.event]);
  if (next.connection) await awaitReply(session, recorded, next.connection);
}

/**
 * Records a tool's result. If a request comes next it is made at once, and the two are stored together: transactions
 * are most of what a step costs.
 */
export async function recordResult(session: Session, events: RunEvent[], blobs: Uint8Array[] = []): Promise<void> {
  let connection: ModelConnection | undefined;
  const recorded = await session.decideInWorkspace((latest) => {
    connection = undefined;
    const place = { runId: latest.id, seq: latest.seq, at: Date.now(), actor: "harness", cause: null } as const;
    const run = events.reduce((state, event) => evolve(state, { ...place, event }), latest);
    const step = nextStep(run);
    const asksNow = step.kind === "askModel" && step.delayMs === 0 && run.task.model !== SCRIPTED_MODEL;
    const next = asksNow && !session.signal.aborted ? prepareRequest(session, run) : null;
    if (!next || next === "compact") return events;
    connection = next.connection;
    return [...events, next.event];
  }, blobs);
  if (connection) await awaitReply(session, recorded, connection);
}

/** The event that announces a request, with its connection. Or else the one that says why none can be made. */
function prepareRequest(
  session: Session,
  run: RunState,
): "compact" | { event: RunEvent; connection?: ModelConnection } {
  const block = (message: string): { event: RunEvent } => ({
    event: { type: "run.blocked", reason: "provider", message },
  });
  if (session.overCap) return { event: { type: "run.blocked", reason: "budget", message: session.overCap } };
  const conversation = conversationOf(run);
  const connection = connect(session, run, conversation.route);
  if (connection instanceof UserFacingError) return block(connection.message);
  const contextTokens = contextSize(run, connection);
  if (wasMadeForAnother(conversation, connection, contextTokens)) return "compact";
  if (conversation.tokens > (connection.contextTokens ?? Infinity)) {
    return block(
      `The goal, the notes, AGENTS.md and the tools are never cut, and the prompt comes to about ${count(conversation.tokens, "token")}: ` +
        `that is more than the context of ${connection.id}. Give it a larger one, or resume with another model.`,
    );
  }
  const { name: model, textTools } = connection;
  return { event: { type: "model.requested", model, contextTokens, textTools: textTools || undefined }, connection };
}

async function awaitReply(session: Session, run: RunState, connection: ModelConnection): Promise<void> {
  const { system, messages } = conversationOf(run);
  const outcome = await askModel(connection, {
    system,
    messages,
    tools: definitionsFor(run),
    toolNames: toolNames(run),
    cacheKey: run.id,
    signal: session.signal,
    onText: session.announce,
  });
  await session.record([outcome], { actor: "model" });
}

/** The settings have changed under it. One provider can't take another's signed reasoning, or calls without its own. */
function wasMadeForAnother(conversation: Conversation, { provider }: ModelConnection, contextTokens: number): boolean {
  const { model, messages, tokens } = conversation;
  if (contextTokens < conversation.contextTokens && tokens > promptLimit(contextTokens)) return true;
  return parseModelName(model ?? "")?.provider !== provider && messages.some(({ role }) => role === "assistant");
}

function conversationOf({ id, conversation }: RunState): Conversation {
  if (!conversation) throw new Error(`Run ${id} has no open conversation.`);
  return conversation;
}
