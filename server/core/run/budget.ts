import { count, dollars } from "../base/text";
import { totalUsage } from "../model/spending";
import { sizeOf } from "./builtin/context-budget";
import type { RunEvent } from "./events";
import { builtinOf, type RunState } from "./state";

/** Why the next request would pass a cap, or null. The latest request stands in for the next, unless that is larger. */
export function overBudget(run: RunState, delayMs = 0, estimatedTokens = 0): string | null {
  const { limits, time } = run;
  const { steps, spending } = run.work;
  const conversation = builtinOf(run)?.conversation;
  const nextTokens = Math.max(spending.last.tokens, conversation ? sizeOf(conversation) : estimatedTokens);
  const { inputTokens, outputTokens } = totalUsage(spending);
  const spent = spending.pricedUsd;
  if (steps >= limits.maxSteps) return `The run has used its ${count(limits.maxSteps, "step")}.`;
  if (limits.maxTokens !== null && inputTokens + outputTokens + nextTokens > limits.maxTokens) {
    return `The next request would pass the limit of ${count(limits.maxTokens, "token")}.`;
  }
  if (limits.maxCost !== null && spent + spending.last.usd > limits.maxCost) {
    return `The next request would pass the limit of ${dollars(limits.maxCost)}, with ${dollars(spent)} spent.`;
  }
  if (limits.maxMinutes !== null && time.working >= limits.maxMinutes * 60_000) {
    return `The run has used its ${count(limits.maxMinutes, "minute")} of working time.`;
  }
  if (limits.maxMinutes !== null && time.working + delayMs >= limits.maxMinutes * 60_000) {
    return `Waiting to ask the model again would pass the limit of ${count(limits.maxMinutes, "minute")}.`;
  }
  return null;
}

/** A timer may fire a little early, and the run must then be past its limit. */
const MARGIN_MS = 50;

/** How long a step that is under way at `now` may still take. */
export function timeLeftMs({ limits, time, updatedAt }: RunState, now: number): number {
  return Math.max(0, (limits.maxMinutes ?? Infinity) * 60_000 - time.working - (now - updatedAt)) + MARGIN_MS;
}

export function outOfAttempts({ work: { attempts }, limits }: RunState): string | null {
  return attempts >= limits.maxAttempts ? `The run has used its ${count(limits.maxAttempts, "attempt")}.` : null;
}

/** The limit on attempts stops an agent that goes round by itself. What a person asks of it always gets an attempt. */
export function grantAttempt(run: RunState): RunEvent[] {
  return outOfAttempts(run) ? [{ type: "attempt.granted" }] : [];
}

const MONTHLY_CAP = "This project has a monthly cap";

/** Why a project may make no further request this month, or null. It is worded to stay true as the message of a stop. */
export function overMonthlyCap(cap: number, spent: number): string | null {
  if (spent < cap) return null;
  return `${MONTHLY_CAP}, and reached it with ${dollars(spent)} of ${dollars(cap)}: go on once an admin has raised it, or the month has turned.`;
}

export function unpricedUnderCap(model: string): string {
  return `${MONTHLY_CAP}, and ${model} has no price: an admin can give it one in Settings, or 0 if it is free.`;
}

/** As opposed to one of the run's own limits. */
export function isMonthlyCap(stop: { reason: string; message: string } | null): boolean {
  return stop?.reason === "budget" && stop.message.startsWith(MONTHLY_CAP);
}
