import { posix } from "node:path";
import { z } from "zod";
import { callInput, toolCalls, type Message, type ToolCall } from "../../../core/model/conversation";
import { showFile } from "../../../core/run/builtin/conversation";
import type { Conversation } from "../../../core/run/builtin/state";
import { exchangeAt } from "./exchanges";

/** A text this short costs no more than a pointer to it, and is easier to use. */
const WORTH_A_POINTER = 200;

type Said = Pick<Conversation, "messages" | "inbox">;

/** Whether the model has been told this very text, or is about to be. */
export function wasTold({ messages, inbox }: Said, text: string): boolean {
  const holds = (message: Message): boolean => message.role === "user" && message.text.includes(text);
  return messages.some(holds) || inbox.some(holds);
}

/** Whether the conversation holds this very output of `read_file`, as the text of this file. */
export function holdsFile(said: Said, path: string, text: string): boolean {
  const isSameRead = (message: Message, at: number): boolean =>
    message.role === "tool" &&
    message.text === text &&
    posix.normalize(exchangeAt(said.messages, at)?.target ?? "") === path;
  return said.messages.some(isSameRead) || wasTold(said, showFile({ path, text }));
}

/** Whether a read may be answered with a pointer to the text above. */
export function isInView(conversation: Conversation, asked: string, text: string): boolean {
  const path = posix.normalize(asked);
  if (text.length < WORTH_A_POINTER || !holdsFile({ ...conversation, inbox: [] }, path, text)) return false;
  // A model whose edit has just missed needs the text itself.
  const { messages } = conversation;
  const isOfFile = (at: number): boolean => posix.normalize(exchangeAt(messages, at)?.target ?? "") === path;
  const latest = messages.findLast((message, at) => message.role === "tool" && isOfFile(at));
  return latest?.role !== "tool" || !latest.failed;
}

/** The calls by which a model gets to see a file, or the parts of it that it wants. */
const LOOKING = ["read_file", "write_file", "grep_search", "run_command"];

/** Tells whether the model has looked at a file or been shown it, in any version. */
export function familiarity({ messages, inbox }: Said): (path: string) => boolean {
  const traces = [...messages, ...inbox].flatMap((message) => {
    if (message.role === "user") return message.text.match(/^(\[end of .+\]|From .+:)$/gm) ?? [];
    if (message.role === "tool") return (message.name === "grep_search" && message.text.match(/^[^:\n]+/gm)) || [];
    return toolCalls(message.parts).flatMap((call) => (LOOKING.includes(call.name) ? placeOf(call) : []));
  });
  return (path) => traces.some((trace) => trace.includes(path));
}

export function hasLookedAround({ messages }: Said): boolean {
  return messages.some((message) => message.role === "tool" && LOOKING.includes(message.name));
}

const Place = z.object({ path: z.string(), command: z.string() }).partial();

function placeOf(call: ToolCall): string {
  const { path = "", command = path } = Place.safeParse(callInput(call)).data ?? {};
  return command;
}
