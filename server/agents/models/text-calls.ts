import { randomBytes } from "node:crypto";
import { findNodeAtLocation, parseTree, type Node } from "jsonc-parser";
import { replyText, toolCalls, type ReplyPart, type ToolCall } from "../../core/model/conversation";

// Small models, and servers whose chat template knows no tools, write calls as JSON in the reply's text.

const NAME_KEYS = ["name", "tool", "function"];
const ARGUMENT_KEYS = ["arguments", "parameters", "input", "args"];
const OPENING_TAG = /<tool_calls?>$/;
/** What leads up to a call is looked for only this close to it. */
const LEAD = 200;
/** After each value the parser may read on to the end, so a reply with more of either is taken as mere text. */
const MOST_VALUES = 500;
const MOST_CHARACTERS = 1_000_000;

/** Some servers leave reasoning in the text too. What a model only thought is neither a call nor its summary. */
function withThoughtsApart(part: ReplyPart): ReplyPart[] {
  const [, thought, rest] = (part.type === "text" && /^\s*<think>(.*?)<\/think>\s*(.*)$/s.exec(part.text)) || [];
  if (thought === undefined) return [part];
  return [{ type: "reasoning", text: thought }, ...(rest ? [{ type: "text" as const, text: rest }] : [])];
}

/** The reply with such calls made real. Give it only a reply that was not cut short. */
export function withTextCalls(written: ReplyPart[], tools: readonly string[]): ReplyPart[] {
  const parts = written.flatMap(withThoughtsApart);
  if (tools.length === 0 || toolCalls(parts).length > 0) return parts;
  const text = replyText(parts);
  if (text.length > MOST_CHARACTERS) return parts;
  const calls: ToolCall[] = [];
  let firstCall = text.length;

  const starts = /(\[\s*)?\{\s*"/g;
  for (let start = starts.exec(text), values = 0; start; start = starts.exec(text)) {
    const rest = text.slice(start.index);
    // This parser goes on after an error, which gives even a broken value's end, so nothing inside one is taken for a call.
    const value = ++values > MOST_VALUES ? null : parseUnlessTooDeep(rest);
    if (!value) return parts;
    starts.lastIndex = start.index + Math.max(1, value.length);
    const tagged = OPENING_TAG.test(text.slice(0, start.index).trimEnd().slice(-LEAD));
    const list = value.type === "array" ? value : findNodeAtLocation(value, ["tool_calls"]);
    const found = (list?.children ?? [value])
      .flatMap((node) => callAt(node, rest) ?? [])
      .filter(({ name }) => tagged || tools.includes(name));
    if (found.length > 0) firstCall = Math.min(firstCall, start.index);
    calls.push(...found);
  }
  if (calls.length === 0) return parts;

  // Text after a call is dropped: a model that runs on there makes up the results.
  const before = text.slice(0, firstCall).trimEnd();
  const lead = before.slice(-LEAD).replace(/(\s|<tool_calls?>|```\w*|\[TOOL_CALLS\])+$/, "");
  const remark = before.slice(0, -LEAD) + lead;
  const said: ReplyPart[] = remark ? [{ type: "text", text: remark }] : [];
  return [...parts.filter(({ type }) => type === "reasoning"), ...said, ...calls];
}

function parseUnlessTooDeep(text: string): Node | undefined {
  try {
    return parseTree(text);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

function callAt(node: Node, source: string): ToolCall | null {
  const wrapped = findNodeAtLocation(node, ["function"]);
  const call = wrapped?.type === "object" ? wrapped : node;
  const field = (keys: string[]): Node | undefined => keys.map((key) => findNodeAtLocation(call, [key])).find(Boolean);
  const name = field(NAME_KEYS);
  const input = field(ARGUMENT_KEYS);
  // An object with a name and other fields, such as a package.json, is only data.
  if (name?.type !== "string" || (!input && call.children?.length !== 1)) return null;
  // Broken arguments are passed on as written, never repaired, and so go back to the model as an error.
  const written =
    input?.type === "string" ? String(input.value) : input && source.slice(input.offset, input.offset + input.length);
  // Some servers take only ids of nine letters and digits.
  const callId = randomBytes(5).toString("hex").slice(1);
  return { type: "tool-call", callId, name: String(name.value), input: written ?? "{}" };
}
