import { randomBytes } from "node:crypto";
import type { LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import { findNodeAtLocation, parseTree, type Node } from "jsonc-parser";
import { replyText, toolCalls, type ReplyPart, type ToolCall } from "../../core/model/conversation";
import { parsed, TAGGED_START, taggedCallAt, type Written } from "./tagged-calls";
import { withThoughtsApart } from "./thoughts";

// Small models, and servers whose chat template knows no tools, write calls in the reply's text, as JSON or in markup.

const NAME_KEYS = ["name", "tool", "function"];
const ARGUMENT_KEYS = ["arguments", "parameters", "input", "args"];
/** What models put in front of a call. */
const WRAPPER = String.raw`<(?:\w{1,20}:|｜DSML｜)?(?:tool_calls?|function_calls?|tool_use)>|\[TOOL_CALLS\]|<[|｜](?:tool[_▁]call|python_tag)[\w▁]{0,20}[|｜]?>|\x60{3}tool_(?:code|call)`;
const OPENING_TAG = new RegExp(`(?:${WRAPPER})$`);
const LEAD_IN = new RegExp(String.raw`(?:\s|${WRAPPER}|\x60{3}\w*)+$`);
/** What leads up to a call is looked for only this close to it. */
const LEAD = 200;
/** After each value the parser may read on to the end, so a reply with more of either is taken as mere text. */
const MOST_VALUES = 500;
const MOST_CHARACTERS = 1_000_000;

interface Tools {
  names: readonly string[];
  schemas: readonly LanguageModelV3FunctionTool[];
}
type Found = Written & { isTagged: boolean };

/** The reply with its thoughts set apart and such calls made real. With no names, as for a reply that was cut, it gets none. */
export function withTextCalls(
  written: ReplyPart[],
  names: readonly string[],
  schemas: readonly LanguageModelV3FunctionTool[] = [],
): ReplyPart[] {
  const tools = { names, schemas };
  const wholeCalls = (text: string): Found[] => findCalls(text, tools).filter(({ isWhole }) => isWhole);
  const parts = written.flatMap((part) => withThoughtsApart(part, wholeCalls));
  if (names.length === 0) return parts;
  const text = replyText(parts);
  const found = findCalls(text, tools);
  const unread = unreadCall(text, found, names);
  const all = unread ? [...found.filter(({ start }) => start < unread.start), unread] : found;
  // Where broken markup ends can't be told, so what follows may be its content.
  const broken = all.findIndex(({ isTagged, isWhole }) => isTagged && !isWhole);
  const real = toolCalls(parts);
  // Beside real calls, JSON is an example, and markup may be the server's copy of one of them.
  const calls = (broken < 0 ? all : all.slice(0, broken + 1)).filter(
    ({ isTagged, name }) =>
      real.length === 0 || (isTagged && names.includes(name) && real.every((call) => call.name !== name)),
  );
  if (!calls[0]) return parts;

  // Text after a call is dropped: a model that runs on there makes up the results.
  const before = text.slice(0, calls[0].start).trimEnd();
  const remark = before.slice(0, -LEAD) + before.slice(-LEAD).replace(LEAD_IN, "");
  const said: ReplyPart[] = remark ? [{ type: "text", text: remark }] : [];
  return [...parts.filter(({ type }) => type === "reasoning"), ...said, ...calls.map(madeReal), ...real];
}

function madeReal({ name, input }: Written): ToolCall {
  // Some servers take only ids of nine letters and digits.
  return { type: "tool-call", callId: randomBytes(5).toString("hex").slice(1), name, input };
}

const isQuoted = (text: string, start: number): boolean => text[start - 1] === "`" && text[start - 2] !== "`";

function findCalls(text: string, { names, schemas }: Tools): Found[] {
  if (text.length > MOST_CHARACTERS) return [];
  const calls: Found[] = [];
  const starts = new RegExp(String.raw`((?:\[\s*)?\{\s*")|${TAGGED_START}`, "g");
  for (let match = starts.exec(text), values = 0; match; match = starts.exec(text)) {
    if (++values > MOST_VALUES) return [];
    const start = match.index;
    if (!match[1]) {
      const call = taggedCallAt(text, start, schemas, (rest) => parseUnlessTooDeep(rest)?.length ?? rest.length);
      if (call && (call.isWhole || !isQuoted(text, start))) calls.push({ ...call, isTagged: true });
      starts.lastIndex = Math.max(starts.lastIndex, call?.end ?? 0);
      continue;
    }
    const rest = text.slice(start);
    // This parser goes on after an error, which gives even a broken value's end, so nothing inside one is taken for a call.
    const value = parseUnlessTooDeep(rest);
    if (!value) return [];
    const end = (starts.lastIndex = start + Math.max(1, value.length));
    const isAnnounced = OPENING_TAG.test(text.slice(0, start).trimEnd().slice(-LEAD));
    const list = value.type === "array" ? value : findNodeAtLocation(value, ["tool_calls"]);
    const isWhole = parsed(text.slice(start, end)) !== undefined;
    for (const node of list?.children ?? [value]) {
      const call = callAt(node, rest);
      if (call && (isAnnounced || names.includes(call.name)))
        calls.push({ ...call, start, end, isWhole, isTagged: false });
    }
  }
  return calls;
}

/** Something that is meant as a call, in a form that nothing here reads. It goes back as a broken one, lest it pass for "done". */
function unreadCall(text: string, found: readonly Found[], names: readonly string[]): Found | null {
  const name = `(?:${names.map((known) => known.replace(/\W/g, "\\$&")).join("|")})`;
  const byName = String.raw`^[ \t]{0,9}(?:<${name}(?:>| \w+=)|Action: ${name}$|\[?(?:\w{1,20}\.)?${name}\(\s{0,9}(?:\w+=|\{\s{0,9}"))`;
  const signs = new RegExp(`${WRAPPER}|<function=|${byName}`, "gm");
  let seen = 0;
  for (const { 0: sign, index: start } of text.matchAll(signs)) {
    if (++seen > MOST_VALUES) break;
    const leadsTo = (call: Found): boolean =>
      start < call.end && text.slice(start, Math.max(start, call.start)).replace(LEAD_IN, "") === "";
    const isClosing = /end[|｜]?>$|call\|>$/.test(sign);
    if (isClosing || isQuoted(text, start) || found.some((call) => call.start - start < LEAD && leadsTo(call)))
      continue;
    const input = text.slice(start);
    const meant = new RegExp(String.raw`\b${name}\b`).exec(input.slice(0, LEAD))?.[0] ?? "unknown";
    return { start, end: text.length, name: meant, input, isWhole: false, isTagged: true };
  }
  return null;
}

function parseUnlessTooDeep(text: string): Node | undefined {
  try {
    return parseTree(text);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

function callAt(node: Node, source: string): Pick<Written, "name" | "input"> | null {
  const wrapped = findNodeAtLocation(node, ["function"]);
  const call = wrapped?.type === "object" ? wrapped : node;
  const field = (keys: string[]): Node | undefined => keys.map((key) => findNodeAtLocation(call, [key])).find(Boolean);
  const name = field(NAME_KEYS);
  const input = field(ARGUMENT_KEYS);
  // An object with a name and other fields, such as a package.json, is only data.
  if (name?.type !== "string" || (!input && call.children?.length !== 1)) return null;
  const written =
    input?.type === "string" ? String(input.value) : input && source.slice(input.offset, input.offset + input.length);
  return { name: String(name.value), input: written ?? "{}" };
}
