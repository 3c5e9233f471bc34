import type { LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import type { Message, ReplyPart, Turn, UserMessage } from "../../core/model/conversation";
import { callShape } from "./call-shape";

/** Without these, a small model answers the last thing that it read in prose, or asks a person what to do next. */
const REMINDERS: Record<Turn, string> = {
  plan: "Reply with a <tool_call>. Once you know which files must change, call submit_plan.",
  edit: "Reply with a <tool_call>. Use edit_file until the goal is met, and then call finish.",
  answer: "Reply in plain text once you can.",
};
/** A small model tends to copy the last examples, so those are the main tools, and never a way out. */
const PLACES: Record<string, number> = { ask_human: -1, answer: -1, edit_file: 1, submit_plan: 2 };

/** The same conversation for a server that can't pass tools to its model: all of it is plain text. */
export function withToolsAsText(
  system: string,
  messages: readonly Message[],
  tools: readonly LanguageModelV3FunctionTool[],
): { system: string; messages: Message[] } {
  const plain: Message[] = [];
  for (const message of messages.map(asText)) {
    const previous = plain.at(-1);
    // Many chat templates insist that the two sides take turns.
    if (previous?.role === "user" && message.role === "user") Object.assign(previous, joined(previous, message));
    else plain.push(message);
  }
  if (tools.length === 0) return { system, messages: plain };
  // On every turn, and not only the last, so that each request begins with the one before.
  let turn: Turn | undefined;
  for (const message of plain) {
    if (message.role !== "user") continue;
    turn = message.turn ?? turn;
    if (turn) message.text += `\n\n${REMINDERS[turn]}`;
  }
  return { system: `${system}\n\n${describeTools(tools)}`, messages: plain };
}

function joined(first: UserMessage, second: UserMessage): UserMessage {
  const images = second.images ? [...(first.images ?? []), ...second.images] : first.images;
  return { role: "user", text: `${first.text}\n\n${second.text}`, images, turn: second.turn ?? first.turn };
}

function describeTools(tools: readonly LanguageModelV3FunctionTool[]): string {
  const place = ({ name }: LanguageModelV3FunctionTool): number => PLACES[name] ?? 0;
  const listed = tools
    .toSorted((a, b) => place(a) - place(b))
    .map((tool) => {
      const { required, optional } = callShape(tool);
      const more = optional.length > 0 ? ` Optional: ${optional.join(", ")}.` : "";
      return `${tool.description}${more}\n<tool_call>{"name": "${tool.name}", "arguments": ${required}}</tool_call>`;
    });
  return `You act only by calling these tools. Write a call, then stop and wait for its result.\n\n${listed.join("\n\n")}`;
}

function asText(message: Message): Message {
  switch (message.role) {
    case "user":
      return { ...message };
    case "assistant":
      return { role: "assistant", parts: [{ type: "text", text: message.parts.flatMap(partAsText).join("\n") }] };
    case "tool":
      return { role: "user", text: `Result of ${message.name}:\n${message.text}` };
  }
}

function partAsText(part: ReplyPart): string[] {
  if (part.type !== "tool-call") return part.type === "text" ? [part.text] : [];
  return [`<tool_call>{"name": ${JSON.stringify(part.name)}, "arguments": ${part.input.trim() || "{}"}}</tool_call>`];
}
