import { variable, type Environment } from "../../config/environment";
import { messageOf, UserFacingError } from "../../core/base/errors";
import { isWeakening } from "../../core/model/finding-kinds";
import { describeWithBlindSpots } from "../../core/views/evidence";
import { createGate } from "../../gate/gate";
import { judge } from "../../gate/judge";
import { resolveProfile } from "../../repository/profile/resolve";
import { EXIT } from "../exit-codes";
import { dependenciesFor, openClone, openPool } from "../open-repository";
import { wantsColor } from "../paint";
import { stopSignal } from "../stop-signal";
import { annotations, evidenceAnnotations } from "./annotations";
import { resolveCandidate } from "./candidate";
import { withEvidence, type Checked } from "./gather";
import { formatVerdict } from "./print-verdict";
import { printable, printableBlock, printableJson } from "./printable";
import { Progress } from "./progress";

export interface CheckOptions {
  repo: string;
  base: string;
  /** By default the working tree, untracked files included. */
  head?: string;
  /** Also measure how well the tests hold the change. It decides nothing. */
  evidence?: boolean;
  /** Consent to install changed dependencies. */
  install: boolean;
  /** Consent to go on, should this machine have no sandbox. One that works is used all the same. */
  noSandbox: boolean;
  /** Give a verdict even if the base's modules don't resolve or its tests don't load. */
  acceptBase?: boolean;
  json: boolean;
}

/** `holdpoint check`: the gate alone, with no model and no database. Returns 0, 1 or 3, and throws if it can't check. */
export async function runCheck(options: CheckOptions, env: Environment): Promise<number> {
  // Commands run in process groups of their own, which the terminal's Ctrl-C doesn't reach.
  const signal = stopSignal();
  const progress = new Progress(process.stderr, variable(env, "TERM"));
  try {
    const verdict = await check(options, env, progress, signal).finally(() => progress.clear());
    signal.throwIfAborted();
    print(verdict, options, env);
    if (!verdict.passed) return EXIT.failed;
    return verdict.findings.some(isWeakening) ? EXIT.waiting : EXIT.success;
  } catch (error) {
    if (signal.aborted) throw new UserFacingError("environment", "The check was interrupted.");
    if (!(error instanceof UserFacingError)) throw error;
    // It may quote a file's name or an install's output.
    const [first = "", ...rest] = error.message.split("\n");
    throw new UserFacingError(error.code, [printable(first), ...rest.flatMap(printableBlock)].join("\n"));
  }
}

/** The verdict alone. It prints only its progress. */
export async function check(
  options: CheckOptions,
  env: Environment,
  progress: Progress,
  signal: AbortSignal,
): Promise<Checked> {
  const clone = await openClone(options.repo, env);
  // The sandbox tests itself while git reads the change. A fault in the arguments is still told first.
  const opening = openPool(env, options.noSandbox);
  opening.catch(() => undefined);
  const candidate = await resolveCandidate(clone, options);
  const pool = await opening;
  const dependencies = await dependenciesFor(clone, candidate, options.install);
  const profile = await resolveProfile(clone, candidate.base, { acceptBase: options.acceptBase });

  if (pool.machine.sandbox.problem)
    progress.say("There is no sandbox here: the repository's code runs with your own rights.");
  progress.say(
    `Comparing ${options.head ?? "the working tree"} with ${options.base} at ${candidate.base.slice(0, 10)}`,
  );
  const snapshot = { ...candidate, dependencies, profile };
  const onProgress = (text: string): void => progress.step(text);
  try {
    const { verdict, feedback } = await judge({
      workspace: await pool.acquire(clone),
      snapshot,
      done: null,
      protect: [],
      plannedFiles: null,
      signal,
      onProgress,
    });
    // The verdict lists type errors and failed tests. Of any other failure it has one sentence, and not the output.
    if (!verdict.passed && verdict.typeErrors.introduced.length + verdict.tests.failed.length === 0)
      for (const line of printableBlock(feedback)) progress.print(line);
    if (!options.evidence) return { ...verdict, evidence: null };
    const gate = createGate({ home: pool.machine.home, env });
    return await withEvidence(verdict, { gate, pool, clone, snapshot, signal, onProgress });
  } finally {
    pool.close();
    await pool.reclaim().catch((error: unknown) => progress.say(`Old workspaces stay for now: ${messageOf(error)}`));
  }
}

function print({ report, ...verdict }: Checked, { json }: CheckOptions, env: Environment): void {
  const inActions = variable(env, "GITHUB_ACTIONS") === "true";
  const color = wantsColor(process.stdout, env);
  // The JSON has no place for why its evidence is null, or is not whole.
  if (json && report) for (const line of describeWithBlindSpots(report)) process.stderr.write(`· ${printable(line)}\n`);
  process.stdout.write(json ? `${printableJson(verdict)}\n` : `\n${formatVerdict(verdict, { color, report })}\n`);
  if (!inActions) return;
  const commands = [...annotations(verdict), ...(report && verdict.passed ? evidenceAnnotations(report) : [])];
  // The runner reads commands from both streams, and this one keeps standard output a single JSON value.
  for (const line of commands) process.stderr.write(`${line}\n`);
}
