import { count, firstLine } from "../../../core/base/text";
import type { Exchange } from "../../../core/run/builtin/state";
import type { AttemptResult } from "../../../core/run/state";
import { onlyReads } from "../tools/catalog";
import type { Room } from "./room";

// Summaries are made by rule: they cost no request, and can't make anything up.

const LONGEST_INPUT = 600;

function outcomeOf({ name, error, output, inView }: Exchange): string {
  const lines = output.split("\n");
  if (error) return firstLine(output, 120);
  if (name === "read_file")
    return inView ? "" : (/^\[(lines .*)\]$/.exec(lines[0] ?? "")?.[1] ?? count(lines.length, "line"));
  if (name === "run_command") return lines.at(-1) ?? "";
  const listing = onlyReads(name) && lines.length > 1;
  return listing ? count(lines.length, "line") : firstLine(output, 120);
}

function summaryOf(exchange: Exchange): string {
  const call = `${firstLine(exchange.name)} ${firstLine(exchange.target, 120)}`.trim();
  const remark = firstLine(exchange.remark.replace(/\s+/g, " "), 240);
  return `- ${remark && `You said "${remark}", then `}${[call, outcomeOf(exchange)].filter(Boolean).join(": ")}`;
}

/** A line for each step, as far back as there is room. */
export function summaries(exchanges: readonly Exchange[], room: Room, most: number): string {
  const lines = room.takeLines(exchanges.map(summaryOf).reverse(), most).reverse();
  const left = exchanges.length - lines.length;
  return [...(left > 0 ? [`[${count(left, "step")} before these]`] : []), ...lines].join("\n");
}

export function showExchange(exchange: Exchange): string {
  // Such a result only points to earlier text, which the new conversation won't have.
  if (exchange.inView) return summaryOf(exchange);
  const { remark, name, input, output } = exchange;
  const call = `You called ${name} with ${firstLine(input.replace(/\s*\n\s*/g, " ") || "{}", LONGEST_INPUT)}. Its result:`;
  return [remark && `You said: ${remark}`, call, output].filter(Boolean).join("\n");
}

export function describeAttempt({ attempt, passed, typeErrors, failedTests, summary }: AttemptResult): string {
  const faults = [typeErrors && count(typeErrors, "type error"), failedTests && count(failedTests, "failing test")];
  const ending = passed ? "passed" : faults.filter(Boolean).join(" and ") || "failed";
  return `- Attempt ${attempt} (${ending}): ${firstLine(summary, 200)}`;
}
