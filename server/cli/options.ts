import { InvalidArgumentError, Option, type Command } from "@commander-js/extra-typings";
import { UserFacingError } from "../core/base/errors";
import { readNumber, whyAmbiguous } from "../core/base/typed-number";
import { Effort } from "../core/model/conversation";
import { LandAs } from "../core/model/delivery";
import type { Done, Limits } from "../core/model/task";

export function toNumber(text: string): number {
  const value = text.trim() && Number.isFinite(Number(text)) ? Number(text) : readNumber(text);
  if (value === null) throw new InvalidArgumentError(whyAmbiguous(text) ?? "It must be a number.");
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

type DoneFlags = Partial<Record<"accept" | "expect", string> & Record<"refactor", boolean>>;

export function withDone<Args extends unknown[], Options extends Record<string, unknown>>(
  command: Command<Args, Options>,
): Command<Args, Options & DoneFlags> {
  return command
    .option("--accept <command>", "done when this command exits with 0")
    .option("--expect <text>", "done when a new test proves this behaviour")
    .option("--refactor", "done when the existing checks are as green as before") as unknown as Command<
    Args,
    Options & DoneFlags
  >;
}

export function doneOf(
  { accept, expect, refactor }: DoneFlags,
  names = "--accept COMMAND, --expect TEXT and --refactor",
): Done | undefined {
  const [done, another] = [
    ...(accept === undefined ? [] : [{ kind: "accept", command: accept } as const]),
    ...(expect === undefined ? [] : [{ kind: "expect", text: expect } as const]),
    ...(refactor ? [{ kind: "refactor" } as const] : []),
  ];
  if (another) throw new UserFacingError("usage", `Say what counts as done with only one of ${names}.`);
  return done;
}

export const repeated = (value: string, earlier: string[]): string[] => [...earlier, value];

export const attachOption = (): Option<"--attach <file>", undefined, string[], string[]> =>
  new Option("--attach <file>", "an image or a text file for the agent; repeatable")
    .argParser(repeated)
    .default([] as string[], "none");

export const landOption = (): Option<"--land <way>", undefined, undefined, undefined, false, LandAs> =>
  new Option("--land <way>", "in place of the project's way to land").choices(LandAs.options);

export const effortOption = (): Option<"--effort <level>", undefined, undefined, undefined, false, Effort> =>
  new Option("--effort <level>", "how hard the model thinks").choices(Effort.options);
