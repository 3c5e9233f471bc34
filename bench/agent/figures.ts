import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { z } from "zod";
import type { Exchange } from "./scripted-model";

const CACHED_WEIGHT = 0.1;

const Request = z.object({
  tools: z.array(z.unknown()),
  messages: z.array(
    z.object({
      content: z.union([z.string(), z.array(z.object({ text: z.string() }))]).nullish(),
      tool_calls: z.array(z.object({ function: z.object({ name: z.string(), arguments: z.string() }) })).default([]),
    }),
  ),
});

export interface Figures {
  requests: number;
  input: number;
  /** With what is unchanged since the request before counted at a tenth. */
  weighted: number;
  /** The most that the tools' schemas and the system message took. */
  instructions: number;
  readMs: number;
  editMs: number;
  readBusyMs: number;
  editBusyMs: number;
  /** The mean of both kinds, which shows what a median hides: compactions. */
  meanMs: number;
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}

/** The tools' schemas, then each message. */
function partsOf({ request }: Exchange): string[] {
  const { tools, messages } = Request.parse(JSON.parse(request));
  const texts = messages.map(({ content, tool_calls: calls }) => [
    ...(typeof content === "string" ? [content] : (content ?? []).map(({ text }) => text)),
    ...calls.map((call) => call.function.name + call.function.arguments),
  ]);
  return [JSON.stringify(tools), ...texts.map((parts) => parts.join("\n"))];
}

const counted = new Map<string, number>();
const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);

function tokensOf(parts: readonly string[]): number {
  for (const part of parts) if (!counted.has(part)) counted.set(part, countTokens(part));
  return sum(parts.map((part) => counted.get(part) ?? 0));
}

function sharedStart(a: string, b: string): string {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return a.slice(0, length);
}

export function figuresOf(exchanges: readonly Exchange[]): Figures {
  const requests = exchanges.map(partsOf);
  const unchanged = requests.map((parts, index) => {
    const firstNew = parts.findIndex((part, at) => part !== requests[index - 1]?.[at]);
    if (firstNew < 0) return tokensOf(parts);
    return tokensOf([
      ...parts.slice(0, firstNew),
      sharedStart(parts[firstNew] ?? "", requests[index - 1]?.[firstNew] ?? ""),
    ]);
  });
  const times = (wanted: string, key: "harnessMs" | "busyMs" = "harnessMs"): number[] =>
    exchanges.flatMap((exchange) => (exchange.kind === wanted ? (exchange[key] ?? []) : []));
  const input = sum(requests.map(tokensOf));
  const steps = [...times("read"), ...times("edit")];
  return {
    requests: requests.length,
    input,
    weighted: input - (1 - CACHED_WEIGHT) * sum(unchanged),
    instructions: Math.max(...requests.map((parts) => tokensOf(parts.slice(0, 2)))),
    readMs: median(times("read")),
    editMs: median(times("edit")),
    readBusyMs: median(times("read", "busyMs")),
    editBusyMs: median(times("edit", "busyMs")),
    meanMs: sum(steps) / steps.length,
  };
}
