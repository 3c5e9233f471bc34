import { count, firstLine } from "../../../core/base/text";
import { callTarget, replyText, toolCalls, type Message } from "../../../core/model/conversation";
import { onlyReads } from "../tools/catalog";
import type { Room } from "./room";

// A conversation's calls, told as text. This is made by rule, so it can't make anything up.

const LONGEST_INPUT = 600;

/** A call and its result. */
export interface Exchange {
  name: string;
  input: string;
  target: string;
  output: string;
  failed: boolean;
  /** What the model said before the call. */
  remark: string;
}

/** The exchange whose result is this message, if it is one. Results follow their reply in the order of its calls. */
export function exchangeAt(messages: readonly Message[], at: number): Exchange | null {
  const result = messages[at];
  if (result?.role !== "tool") return null;
  let replyAt = at - 1;
  while (messages[replyAt]?.role === "tool") replyAt--;
  const reply = messages[replyAt];
  const parts = reply?.role === "assistant" ? reply.parts : [];
  const input = toolCalls(parts)[at - replyAt - 1]?.input ?? "";
  const remark = replyAt === at - 1 ? replyText(parts) : "";
  return {
    name: result.name,
    input,
    target: callTarget({ input }),
    output: result.text,
    failed: result.failed,
    remark,
  };
}

export function exchangesOf(messages: readonly Message[]): Exchange[] {
  return messages.flatMap((_, at) => exchangeAt(messages, at) ?? []);
}

function outcomeOf({ name, failed, output }: Exchange): string {
  const lines = output.split("\n");
  if (failed) return firstLine(output, 120);
  if (name === "read_file") return /^\[(lines .*)\]$/.exec(lines[0] ?? "")?.[1] ?? "";
  if (name === "run_command") return lines.at(-1) ?? "";
  const listing = onlyReads(name) && lines.length > 1;
  return listing ? count(lines.length, "line") : firstLine(output, 120);
}

function lineOf(exchange: Exchange): string {
  const call = `${firstLine(exchange.name)} ${firstLine(exchange.target, 120)}`.trim();
  const remark = firstLine(exchange.remark.replace(/\s+/g, " "), 240);
  return `- ${remark && `You said "${remark}", then `}${[call, outcomeOf(exchange)].filter(Boolean).join(": ")}`;
}

/** A line for each step, as far back as there is room. */
export function listSteps(exchanges: readonly Exchange[], room: Room, most: number): string {
  const lines = room.takeLines(exchanges.map(lineOf).reverse(), most).reverse();
  const left = exchanges.length - lines.length;
  return [...(left > 0 ? [`[${count(left, "step")} before these]`] : []), ...lines].join("\n");
}

export function showExchange({ remark, name, input, output }: Exchange): string {
  const call = `You called ${name} with ${firstLine(input.replace(/\s*\n\s*/g, " ") || "{}", LONGEST_INPUT)}. Its result:`;
  return [remark && `You said: ${remark}`, call, output].filter(Boolean).join("\n");
}
