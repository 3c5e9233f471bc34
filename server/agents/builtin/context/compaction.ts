import { posix } from "node:path";
import { unsigned, type Message } from "../../../core/model/conversation";
import { promptLimit, tokensOf } from "../../../core/run/builtin/context-budget";
import { showFile } from "../../../core/run/builtin/conversation";
import type { Conversation } from "../../../core/run/builtin/state";
import type { EventOf } from "../../../core/run/events";
import { latestResult } from "../../../core/run/gate-state";
import type { BuiltinRun } from "../../../core/run/state";
import { ProjectIndex } from "../index/project-index";
import { exchangesOf, listSteps, showExchange } from "./exchanges";
import { holdsFile, wasTold } from "./in-view";
import { diffOf, frameOf, MOST, type Sources } from "./opening";
import { showSections } from "../../sections";
import { whatNow } from "./prompt";
import { wantFile } from "./wants";
import { WorkingSet } from "./working-set";

// When the context is nearly full, a summary takes the place of the conversation's oldest part.

/** Of the room that an opening has. */
const KEPT_SHARE = 0.6;
const MOST_SUMMARY_TOKENS = 8000;
const SUMMARY_TITLE = "Your summary of the conversation so far";
const EDITING = ["edit_file", "write_file"];

export const SUMMARY_REQUEST =
  "The context is nearly full, so the conversation up to here is about to be replaced by a summary, which you write now. " +
  "The goal, people's notes, the plan and the diff are kept for you. Say what you have learnt about the code, with paths and names, " +
  "what you have tried and how it went, what you decided and why, and what is left to do. Reply with the summary alone, and call no tool.";

/** Where the kept part begins: at a reply, so that no result loses its call. Nothing may be kept at all. */
export function cutOf(run: BuiltinRun, { messages, inbox }: Conversation, contextTokens: number): number {
  let room = frameOf(run, contextTokens, inbox).room.tokens * KEPT_SHARE - tokensOf(inbox);
  let cut = messages.length;
  for (let at = messages.length - 1; at > 0; at--) {
    room -= tokensOf(messages.slice(at, at + 1));
    if (room < 0) break;
    if (messages[at]?.role === "assistant") cut = at;
  }
  return cut;
}

/**
 * The request for a summary, or null if there is nothing to sum up or it can't fit. It begins as the earlier requests did, so
 * that the provider's cache serves it. Where that is too long, the oldest results go first.
 */
export function summaryMessages(conversation: Conversation, cut: number, contextTokens: number): Message[] | null {
  const older = conversation.messages.slice(0, cut);
  const holdsSummary = wasTold({ messages: older, inbox: [] }, `## ${SUMMARY_TITLE}\n`);
  if (!holdsSummary && !older.some(({ role }) => role === "assistant")) return null;
  const request: Message = { role: "user", text: SUMMARY_REQUEST, turn: "answer" };
  const unsent = tokensOf([...conversation.messages.slice(cut), ...conversation.inbox]);
  let excess =
    conversation.tokens +
    Math.max(0, conversation.correction) -
    unsent +
    tokensOf([request]) -
    promptLimit(contextTokens);
  if (excess <= 0) return [...older, request];
  const shortened = unsigned(older).map((message) => {
    if (excess <= 0 || message.role !== "tool") return message;
    const short = { ...message, text: "[left out]" };
    excess -= tokensOf([message]) - tokensOf([short]);
    return short;
  });
  return excess > 0 ? null : [...shortened, request];
}

export async function composeCompaction(
  run: BuiltinRun,
  conversation: Conversation,
  sources: Sources,
  { cut, summary }: { cut: number; summary: string },
): Promise<Omit<EventOf<"conversation.compacted">, "type">> {
  const { clone, tree, contextTokens } = sources;
  const { messages, inbox } = conversation;
  const kept = { messages: messages.slice(cut), inbox };
  const { fixed, room, frame } = frameOf(run, contextTokens, [...kept.messages, ...inbox]);
  room.tokens = Math.max(contextTokens / 20, room.tokens - tokensOf([...kept.messages, ...inbox]));
  const share = (part: number, most = Infinity): number => Math.min(most, room.tokens * part);

  const older = exchangesOf(messages.slice(0, cut));
  const newest = cut === messages.length ? older.pop() : undefined;
  const latest = newest && room.takeEnds(showExchange(newest), share(2 / 3));
  const account = room.takeEnds(summary, share(1 / 2, MOST_SUMMARY_TOKENS));
  const result = latestResult(run.gate);
  const isUnseen = result && !result.verdict.passed && !wasTold(kept, result.feedback);
  const feedback = isUnseen && room.takeEnds(result.feedback, share(1 / 3));

  // The edit under way can't do without its file.
  const editing = exchangesOf(messages).findLast(({ name }) => EDITING.includes(name));
  const index = await ProjectIndex.of(clone, tree);
  const line = Number(/ line (\d+)/.exec(editing?.output ?? "")?.[1] ?? 1);
  const wants = [
    ...(editing ? [wantFile(index, run, posix.normalize(editing.target), [line])] : []),
    ...(run.work.plan?.files ?? []).map((path) => wantFile(index, run, path)),
  ];
  const set = (await WorkingSet.read(clone, tree, index, wants)).without((path, text) => holdsFile(kept, path, text));
  room.within(share(1 / 2, 2 * MOST.files), (part) => set.add(wants, part));
  const diff = room.takeEnds(await diffOf(run, sources), share(1 / 2, MOST.diff));
  const steps = listSteps(older, room, MOST.steps);

  const prompt = [
    ...fixed,
    ...showSections([
      [SUMMARY_TITLE, account],
      ["Your earlier steps, whose results recall can find", steps],
    ]),
    ...set.files.map(showFile),
    ...showSections([
      ["The change so far, already applied", diff],
      ["What the checks said when you last finished", feedback],
    ]),
    ...whatNow(run),
    ...showSections([["Your latest step. Go on from here", latest]]),
  ].join("\n\n");
  return { ...frame, prompt, keptMessages: kept.messages.length, kept: exchangesOf(kept.messages).length };
}
