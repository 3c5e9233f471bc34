import { InvalidArgumentError, type Command } from "@commander-js/extra-typings";
import { UserFacingError } from "../core/base/errors";
import type { Done, Limits } from "../core/model/task";

export function toNumber(text: string): number {
  const value = Number(text);
  if (text.trim() === "" || !Number.isFinite(value)) throw new InvalidArgumentError("It must be a number.");
  return value;
}

export function toPort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError("It must be from 0 to 65535.");
  return Number(text);
}

export function toParallel(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) < 1 || Number(text) > 64)
    throw new InvalidArgumentError("It must be from 1 to 64.");
  return Number(text);
}

export function withLimits<Args extends unknown[], Options extends Record<string, unknown>>(
  command: Command<Args, Options>,
): Command<Args, Options & Partial<Record<keyof Limits, number>>> {
  return command
    .option("--max-steps <n>", "model requests in all (default: 100)", toNumber)
    .option("--max-attempts <n>", "passes through edit and verify in all (default: 5)", toNumber)
    .option("--max-tokens <n>", "tokens in all", toNumber)
    .option("--max-cost <usd>", "dollars in all", toNumber)
    .option("--max-minutes <n>", "working time in all", toNumber) as Command<
    Args,
    Options & Partial<Record<keyof Limits, number>>
  >;
}

export function limitsOf({ maxSteps, maxAttempts, maxTokens, maxCost, maxMinutes }: Partial<Limits>): Partial<Limits> {
  return { maxSteps, maxAttempts, maxTokens, maxCost, maxMinutes };
}

export function doneOf(
  { accept, expect, refactor }: { accept?: string; expect?: string; refactor?: boolean },
  names = "--accept COMMAND, --expect TEXT and --refactor",
): Done {
  const [done, another] = [
    ...(accept === undefined ? [] : [{ kind: "accept", command: accept } as const]),
    ...(expect === undefined ? [] : [{ kind: "expect", text: expect } as const]),
    ...(refactor ? [{ kind: "refactor" } as const] : []),
  ];
  if (done && !another) return done;
  throw new UserFacingError("usage", `Say what counts as done, with exactly one of ${names}.`);
}
