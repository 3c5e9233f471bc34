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
import type { BlockReason, RunEvent } from "../../../core/run/events";
import type { BuiltinRun } from "../../../core/run/state";
import type { Session } from "../../session";

/** The example's script would otherwise be over before a person could follow it. */
const SCRIPTED_PAUSE_MS = 400;

export function connect(session: Session, run: BuiltinRun, route: Route): ModelConnection | UserFacingError {
  const { home, env } = session.app.config;
  try {
    return resolveModel(home, env, route, run.task);
  } catch (error) {
    if (error instanceof UserFacingError) return error;
    throw error;
  }
}

export async function sourcesFor(session: Session, run: BuiltinRun, route: Route): Promise<Sources> {
  const { base, tree } = await session.snapshot(run);
  // A model that can't be had is reported when it is asked.
  const connection = connect(session, run, route);
  const contextTokens = contextSize(run.agent, connection instanceof UserFacingError ? null : connection);
  return { clone: session.clone, base, tree, contextTokens };
}

/** If a note has arrived meanwhile, the prompt lacks it. Then nothing is recorded, and the step is taken again. */
async function recordOpening(session: Session, run: BuiltinRun, event: RunEvent): Promise<void> {
  await session.decide((latest) => (latest.work.notes.length === run.work.notes.length ? [event] : []));
}

/** Within a conversation the tools stay the same, which keeps providers' caches valid. */
async function withListedTools(session: Session, run: BuiltinRun): Promise<BuiltinRun> {
  const listed = await session.services?.servers.list(session.signal);
  return !listed || isDeepStrictEqual(listed, run.agent.mcp)
    ? run
    : recordAsAgent(session, { type: "mcp.listed", ...listed });
}

export async function openConversation(session: Session, before: BuiltinRun, route: Route): Promise<void> {
  const { home, env } = session.app.config;
  const run = await withListedTools(session, before);
  const opening = await composeOpening(run, await sourcesFor(session, run, route));
  const summarize = hasSummarizer(home, env, run.task) || undefined;
  await recordOpening(session, run, { type: "conversation.opened", route, ...opening, summarize });
}

export async function compact(session: Session, run: BuiltinRun): Promise<void> {
  const opening = await composeOpening(run, await sourcesFor(session, run, conversationOf(run).route));
  await recordOpening(session, run, { type: "conversation.compacted", ...opening });
}

export async function requestReply(session: Session, run: BuiltinRun, delayMs: number): Promise<void> {
  if (run.task.model === SCRIPTED_MODEL) return playExample(session);
  if (delayMs > 0) {
    await session.noteWait(true);
    await session.app.clock.sleep(delayMs, session.signal);
    await session.noteWait(false);
  }

  const block = async (reason: BlockReason, message: string): Promise<void> => {
    await session.record([{ type: "run.blocked", reason, message }]);
  };
  const conversation = conversationOf(run);
  const connection = connect(session, run, conversation.route);
  if (connection instanceof UserFacingError) return block("provider", connection.message);
  const overCap = await session.services?.whyOverCap(connection);
  if (overCap) return block("budget", overCap);
  const contextTokens = contextSize(run.agent, connection);
  if (wasMadeForAnother(conversation, connection, contextTokens)) return compact(session, run);
  if (conversation.tokens > (connection.contextTokens ?? Infinity)) {
    return block(
      "provider",
      `The goal, the notes, AGENTS.md and the tools are never cut, and the prompt comes to about ${count(conversation.tokens, "token")}: ` +
        `that is more than the context of ${connection.id}. Give it a larger one, or resume with another model.`,
    );
  }

  const { name: model, textTools } = connection;
  const asked = await recordAsAgent(session, {
    type: "model.requested",
    model,
    contextTokens,
    textTools: textTools || undefined,
  });
  const { system, messages } = conversationOf(asked);
  const outcome = await askModel(connection, {
    system,
    messages,
    tools: definitionsFor(asked),
    toolNames: toolNames(asked),
    cacheKey: run.id,
    signal: session.signal,
    onText: session.announce,
  });
  await session.record([outcome], { actor: "model" });
}

async function playExample(session: Session): Promise<void> {
  const asked = await recordAsAgent(session, { type: "model.requested", model: SCRIPTED_MODEL });
  await session.app.clock.sleep(SCRIPTED_PAUSE_MS, session.signal);
  await session.record([exampleReply(asked)], { actor: "model" });
}

/** Gives the run as it is afterwards, with any note that has arrived meanwhile. */
async function recordAsAgent(session: Session, event: RunEvent): Promise<BuiltinRun> {
  const run = await session.record([event]);
  if (!run.agent) throw new Error(`Run ${run.id} has no agent.`);
  return run;
}

/** Whether the settings have changed since the conversation began. One provider can't take another's signed reasoning. */
function wasMadeForAnother(conversation: Conversation, { provider }: ModelConnection, contextTokens: number): boolean {
  const { model, messages, tokens } = conversation;
  if (contextTokens < conversation.contextTokens && tokens > promptLimit(contextTokens)) return true;
  return parseModelName(model ?? "")?.provider !== provider && messages.some(({ role }) => role === "assistant");
}

function conversationOf({ id, agent: { conversation } }: BuiltinRun): Conversation {
  if (!conversation) throw new Error(`Run ${id} has no open conversation.`);
  return conversation;
}
