import type { LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import type { Message, ReplyPart } from "../../run/conversation";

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
  return { system: tools.length > 0 ? `${system}\n\n${describeTools(tools)}` : system, messages: plain };
}

function describeTools(tools: readonly LanguageModelV3FunctionTool[]): string {
  const listed = tools.map(({ name, description, inputSchema: { properties, required } }) =>
    JSON.stringify({ name, description, parameters: { properties, required } }),
  );
  return `You act only by calling these tools:
${listed.join("\n")}

Write each call like this, then stop and wait for its result:
<tool_call>{"name": "TOOL_NAME", "arguments": {"ARGUMENT": "VALUE"}}</tool_call>`;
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
