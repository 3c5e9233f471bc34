import { createHash } from "node:crypto";
import { composeCompaction, cutOf, summaryMessages } from "../../../agents/builtin/context/compaction";
import { definitionsFor, toolNames } from "../../../agents/builtin/tools/catalog";
import { exampleReply } from "../../../agents/models/example-script";
import { UserFacingError } from "../../../core/base/errors";
import { count } from "../../../core/base/text";
import { replyText, SCRIPTED_MODEL, unsigned } from "../../../core/model/conversation";
import { needsCompaction, sizeOf, tokensOf } from "../../../core/run/builtin/context-budget";
import type { Conversation } from "../../../core/run/builtin/state";
import type { BlockReason } from "../../../core/run/events";
import type { BuiltinRun } from "../../../core/run/state";
import type { Session } from "../../session";
import { recordAsAgent } from "./brief";
import { askInTime, modelFor, waitForProvider, whyNotPay, type Model } from "../model";

/** The example's script would otherwise be over before a person could follow it. */
const SCRIPTED_PAUSE_MS = 400;

export async function requestReply(session: Session, run: BuiltinRun, delayMs: number): Promise<void> {
  if (run.task.model === SCRIPTED_MODEL) return playExample(session);
  await waitForProvider(session, delayMs);

  const block = async (reason: BlockReason, message: string): Promise<void> => {
    await session.record([{ type: "run.blocked", reason, message }]);
  };
  const conversation = conversationOf(run);
  const model = await modelFor(session, run, conversation.route);
  if (model instanceof UserFacingError) return block("provider", model.message);
  const unpaid = await whyNotPay(session, run, model);
  if (unpaid) return block("budget", unpaid);
  const { connection, contextTokens } = model;
  if (needsCompaction(conversation, contextTokens)) return compact(session, run, model);
  if (sizeOf(conversation) > (model.knownTokens ?? Infinity)) {
    return block(
      "provider",
      `The goal, the notes and the tools are never cut, and the prompt comes to about ${count(sizeOf(conversation), "token")}: ` +
        `that is more than the context of ${connection.id}. Give it a larger one, or resume with another model.`,
    );
  }

  const asked = await recordAsAgent(session, {
    type: "model.requested",
    model: connection.name,
    contextTokens,
    textTools: connection.textTools || undefined,
    binding: bindingOf(run, model),
  });
  const sent = conversationOf(asked);
  const outcome = await askInTime(session, asked, model, {
    system: sent.system,
    messages: sent.messages,
    tools: definitionsFor(asked),
    toolNames: toolNames(asked),
    promptTokens: sizeOf(sent),
    onText: session.announce,
  });
  await session.record([outcome], { actor: "model" });
}

function bindingOf(run: BuiltinRun, { connection }: Model): string {
  const conversation = { ...conversationOf(run), textTools: connection.textTools };
  const tools = definitionsFor({ ...run, agent: { ...run.agent, conversation } });
  const signedFor = JSON.stringify([connection.name, connection.url, conversation.system, tools]);
  return createHash("sha256").update(signedFor).digest("hex").slice(0, 16);
}

/** Where the model can't be shown the oldest part, or writes no summary, a list of its steps has to serve. */
async function compact(session: Session, run: BuiltinRun, model: Model): Promise<void> {
  const { connection, contextTokens } = model;
  const conversation = conversationOf(run);
  const cut = cutOf(run, conversation, contextTokens);
  const messages = summaryMessages(conversation, cut, contextTokens);
  if (messages) await session.record([{ type: "summary.requested" }]);
  session.announce("Summing up the oldest part of the conversation");
  const outcome =
    messages &&
    (await askInTime(session, run, model, {
      system: conversation.system,
      messages: bindingOf(run, model) === conversation.binding ? messages : unsigned(messages),
      tools: definitionsFor(run),
      toolNames: toolNames(run),
      wordsOnly: true,
      promptTokens:
        sizeOf(conversation) - tokensOf([...conversation.messages, ...conversation.inbox]) + tokensOf(messages),
    }));
  if (outcome?.type === "model.failed" && outcome.cause !== "overflow") {
    await session.record([outcome], { actor: "model" });
    return;
  }
  const reply = outcome?.type === "model.replied" ? outcome : null;
  const { base, tree } = await session.snapshot(run);
  const sources = { clone: session.clone, base, tree, contextTokens };
  const compaction = await composeCompaction(run, conversation, sources, {
    cut,
    summary: replyText(reply?.parts ?? []),
  });
  const summarized = reply ? { model: connection.name, usage: reply.usage, cost: reply.cost } : undefined;
  await session.record([{ type: "conversation.compacted", ...compaction, summarized }]);
}

async function playExample(session: Session): Promise<void> {
  const asked = await recordAsAgent(session, { type: "model.requested", model: SCRIPTED_MODEL });
  await session.app.clock.sleep(SCRIPTED_PAUSE_MS, session.signal);
  await session.record([exampleReply(asked)], { actor: "model" });
}

function conversationOf({ id, agent: { conversation } }: BuiltinRun): Conversation {
  if (!conversation) throw new Error(`Run ${id} has no open conversation.`);
  return conversation;
}
