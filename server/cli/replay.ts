import { readFile } from "node:fs/promises";
import untildify from "untildify";
import { variable, type Environment } from "../config/environment";
import { ensureDataFolder } from "../config/ownership";
import { messageOf, UserFacingError } from "../core/base/errors";
import { count, firstLine, listSome } from "../core/base/text";
import { summaryOf, viewOf } from "../core/views/view";
import { createGate } from "../gate/gate";
import { readRecording } from "../runner/replay/read";
import type { Difference, Replay } from "../runner/replay/replay";
import { systemClock } from "../system/clock";
import { printable, printableJson } from "./check/printable";
import { Progress } from "./check/progress";
import { EXIT } from "./exit-codes";
import { openClone, openPool } from "./open-repository";
import { painter, wantsColor } from "./paint";
import { stopSignal } from "./stop-signal";

export interface ReplayCommand {
  repo: string;
  yes: boolean;
  install: boolean;
  noSandbox: boolean;
  json: boolean;
}

/** `holdpoint replay`. Like `check`, it needs no model and no database. */
export async function runReplay(file: string, options: ReplayCommand, env: Environment): Promise<number> {
  const bytes = await readFile(untildify(file)).catch((error: unknown) => {
    throw new UserFacingError(
      "not_found",
      `${file} can't be read (${messageOf(error)}): give a file from "holdpoint export".`,
    );
  });
  const recording = readRecording(bytes, file);
  const clone = await openClone(options.repo, env);
  const pool = await openPool(env, options.noSandbox);
  const { replay } = await import("../runner/replay/replay");
  const signal = stopSignal();
  const progress = new Progress(process.stderr, variable(env, "TERM"));
  const config = { home: ensureDataFolder(env), env };
  try {
    const result = await replay({ config, pool, gate: createGate(config), clock: systemClock }, clone, recording, {
      ...options,
      signal,
      onProgress: (text) => progress.step(text),
    });
    progress.clear();
    console.log(options.json ? printableJson(summaryOfReplay(result)) : describe(result, env));
    return result.difference ? EXIT.failed : EXIT.success;
  } catch (error) {
    progress.clear();
    if (!signal.aborted) throw error;
    return EXIT.interrupted;
  } finally {
    pool.close();
  }
}

const headline = ({ step, what, seq }: Difference): string => `Step ${step} differs: ${what} (event ${seq})`;

function describe({ run, compared, difference, withheld }: Replay, env: Environment): string {
  const paint = painter(wantsColor(process.stdout, env));
  if (!difference)
    return paint(
      "green",
      `✓ Run ${printable(run.id)} replays as recorded, in ${count(compared, "result")}. Nothing was merged.`,
    );
  const show = (line: string | null): string => (line === null ? "(nothing more)" : printable(firstLine(line, 300)));
  return [
    paint("red", `✗ ${printable(headline(difference))}`),
    `  recorded: ${show(difference.recorded)}`,
    `  replayed: ${show(difference.replayed)}`,
    ...(withheld.length > 0
      ? [printable(`The run's tests were lent ${listSome(withheld)}, and a replay's are not.`)]
      : []),
  ].join("\n");
}

function summaryOfReplay({ run, compared, verdict, difference }: Replay): object {
  return {
    ...summaryOf(viewOf(run)),
    kind: "replay",
    status: difference ? "failed" : "done",
    stop: difference && { reason: "diverged", message: headline(difference) },
    usage: { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0, costUsd: 0, complete: true },
    checkpoint: null,
    merged: null,
    delivered: null,
    // A replay repeats the gates, and gathers no evidence.
    verdict: verdict && { ...verdict, evidence: null },
    compared,
    difference,
  };
}
