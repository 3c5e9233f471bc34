import type { LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import type { Message, ReplyPart } from "../../core/model/conversation";
import { callShape } from "./call-shape";

/** Without these, a small model answers the last thing that it read in prose, or asks a person what to do next. */
const REMINDERS: Record<string, string> = {
  submit_plan: "Reply with a <tool_call>. Once you know which files must change, call submit_plan.",
  edit_file: "Reply with a <tool_call>. Use edit_file until the goal is met, and then call finish.",
};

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
    if (previous?.role === "user" && message.role === "user") previous.text += `\n\n${message.text}`;
    else plain.push(message);
  }
  if (tools.length === 0) return { system, messages: plain };
  // On every turn, and not only the last, so that each request begins with the one before.
  const reminder = tools.map(({ name }) => REMINDERS[name]).find(Boolean);
  for (const message of plain) if (reminder && message.role === "user") message.text += `\n\n${reminder}`;
  return { system: `${system}\n\n${describeTools(tools)}`, messages: plain };
}

function describeTools(tools: readonly LanguageModelV3FunctionTool[]): string {
  // A small model tends to copy the last example, so that is the phase's main tool, and never the way out.
  const place = ({ name }: LanguageModelV3FunctionTool): number =>
    name === "ask_human" ? -1 : Number(name in REMINDERS);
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
