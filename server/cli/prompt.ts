import { createInterface } from "node:readline/promises";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { variable, type Environment } from "../config/environment";
import { isRevisable, type Answer, type Checkpoint } from "../core/model/checkpoint";
import { missingConfirmations } from "../core/model/confirmations";
import type { RunView } from "../core/views/view";

export interface TypedAnswer {
  decision: Answer["decision"];
  note?: string;
  acknowledge?: boolean;
}

/** Whether a person is there to be asked. Some CI services give a job a terminal. */
export function isInteractive(env: Environment): boolean {
  return process.stdin.isTTY && process.stdout.isTTY && process.stderr.isTTY && !variable(env, "CI");
}

/** What was typed while the run worked is no answer to a question that had not been shown. */
async function dropTypedAhead(): Promise<void> {
  process.stdin.setRawMode(true).resume();
  await sleep(50);
  // A timer that is late fires before the input has been looked at.
  await nextTurn();
  process.stdin.setRawMode(false).pause();
}

/** Null after Ctrl-C or Ctrl-D. */
async function askLine(question: string, signal?: AbortSignal): Promise<string | null> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<null>((resolve) => terminal.once("close", () => resolve(null)));
  const line = await Promise.race([terminal.question(question, { signal }).catch(() => null), closed]);
  terminal.close();
  if (line === null) console.error();
  return line?.trim() ?? null;
}

/** Anything but a yes is a no. */
export async function confirm(question: string, signal?: AbortSignal): Promise<boolean> {
  await dropTypedAhead();
  return /^y(es)?$/i.test((await askLine(`${question} [y/N] `, signal)) ?? "");
}

/** Null leaves the checkpoint open, which is also what Enter alone does, so nothing is approved by accident. */
export async function askAtCheckpoint(
  view: RunView,
  { kind }: Checkpoint,
  { showDiff, signal }: { showDiff: () => Promise<unknown>; signal: AbortSignal },
): Promise<TypedAnswer | null> {
  const revisable = isRevisable(view.kind, kind);
  const choices = ["approve", kind === "merge" && "diff", revisable && "revise", "reject"].filter(
    (word) => word !== false,
  );
  const unconfirmed = kind === "merge" && view.verdict && missingConfirmations(view.verdict, view.files, []);
  await dropTypedAhead();
  for (;;) {
    const typed = (await askLine(`\nType ${choices.join(", ")}, or Enter to decide later: `, signal))?.toLowerCase();
    if (!typed) return null;
    const [choice, another] = choices.filter((word) => word.startsWith(typed));
    if (another) continue;
    if (choice === "diff") await showDiff();
    if (choice === "approve" && !unconfirmed) return { decision: choice };
    if (choice === "approve") {
      const sure = await askLine(`This confirms ${unconfirmed}. Go on? [y/N] `, signal);
      if (/^y(es)?$/i.test(sure ?? "")) return { decision: choice, acknowledge: true };
    }
    if (choice === "revise" || choice === "reject") {
      const note = await askLine(choice === "revise" ? "What should change? " : "Why, if you like? ", signal);
      if (note === null) return null;
      if (note || choice === "reject") return { decision: choice, note };
    }
  }
}
