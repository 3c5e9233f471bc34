import { stripVTControlCharacters } from "node:util";
import type { Diff, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { createPatch, OMIT_HEADERS } from "diff";
import { z } from "zod";
import { firstLine, keepEnds } from "../../core/base/text";
import type { OpenCall } from "../../core/run/acp/state";
import { AGENT_ROOT } from "./paths";

// Nearly every field of a call is optional, and each agent fills in other ones.

export const MOST_OUTPUT = 12_000;
const MOST_INPUT = 50_000;
const MOST_TARGET = 2000;
/** Working out a diff holds up the server. */
const MOST_DIFFS = 20;
const MOST_CHANGED_LINES = 1000;
const KINDS_WITH_VERBS = ["read", "search", "fetch", "edit", "delete", "move", "execute"];

const RawCommand = z.object({ command: z.string() });
const RawSearch = z.object({ pattern: z.string() });
const RawExit = z.object({ metadata: z.object({ exit: z.number() }) });
const RawTodos = z.object({ todos: z.array(z.object({ content: z.string(), status: z.string() })) });
const RawOutput = z.object({ formatted_output: z.string(), output: z.string(), error: z.string() }).partial();

const fromRoot = (text: string): string => keepEnds(text.replaceAll(`${AGENT_ROOT}/`, ""), MOST_TARGET);
const diffsIn = ({ content }: ToolCallUpdate): Diff[] => (content ?? []).filter((part) => part.type === "diff");

/** The shell text of a call that runs a command. */
export function commandIn({ kind, rawInput, title }: ToolCallUpdate): string | null {
  return kind === "execute" ? (RawCommand.safeParse(rawInput).data?.command ?? title ?? "") : null;
}

/** opencode calls a command completed, whatever its exit code. */
export function hasFailed({ status, rawOutput }: ToolCallUpdate): boolean {
  return status === "failed" || (RawExit.safeParse(rawOutput).data?.metadata.exit ?? 0) !== 0;
}

/** opencode reports its list of things to do as a call, and not as a plan. */
export function todosIn({ kind, rawInput }: ToolCallUpdate): { content: string; status: string }[] | undefined {
  return (kind ?? "other") === "other" ? RawTodos.safeParse(rawInput).data?.todos : undefined;
}

export function describeCall(call: ToolCallUpdate): OpenCall {
  const { toolCallId: callId, kind, title, locations } = call;
  const places = kind === "search" ? [] : [...(locations ?? []), ...diffsIn(call)];
  const pattern = kind === "search" && RawSearch.safeParse(call.rawInput).data?.pattern;
  const target = commandIn(call) || pattern || [...new Set(places.map(({ path }) => fromRoot(path)))].join(", ");
  const said = fromRoot(title ?? "");
  // A title such as "List files in src" has a verb of its own.
  const standsAlone = !target && /^[A-Z][a-z]+ /.test(said);
  if (!kind || !KINDS_WITH_VERBS.includes(kind) || standsAlone)
    return { callId, name: firstLine(said || "Call"), target: "" };
  return { callId, name: kind, target: keepEnds(target || said, MOST_TARGET) };
}

/** Its arguments as JSON. Where the agent doesn't give those, its diffs or the lines that it names stand in for them. */
export function inputOf(call: ToolCallUpdate): string | undefined {
  const diffs = diffsIn(call).slice(0, call.rawInput === undefined ? MOST_DIFFS : 0);
  const options = { headerOptions: OMIT_HEADERS, maxEditLength: MOST_CHANGED_LINES };
  const standIns = [
    ...(call.locations ?? []).flatMap(({ path, line }) => (line ? [[fromRoot(path), `From line ${line}`]] : [])),
    ...diffs.map(({ path, oldText, newText }) => [
      fromRoot(path),
      createPatch(path, oldText ?? "", newText, undefined, undefined, options) ?? newText,
    ]),
  ];
  const input: unknown = call.rawInput ?? (standIns.length > 0 ? Object.fromEntries(standIns) : undefined);
  return input === undefined ? undefined : keepEnds(JSON.stringify(input), MOST_INPUT);
}

/** `printed` is what came in pieces while it ran. */
export function outputOf({ content, rawOutput }: ToolCallUpdate, printed: string): string {
  const texts = (content ?? []).flatMap((part) =>
    part.type === "content" && part.content.type === "text" ? part.content.text : [],
  );
  const raw = RawOutput.safeParse(rawOutput).data;
  const plain = typeof rawOutput === "string" ? rawOutput : (raw?.formatted_output ?? raw?.output ?? raw?.error);
  return keepEnds(stripVTControlCharacters(printed || (plain ?? texts.join("\n"))), MOST_OUTPUT);
}
