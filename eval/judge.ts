import { openChange } from "../server/commands/open-change";
import type { Services } from "../server/compose/app";
import { totalUsage, type Usage } from "../server/core/model/spending";
import type { LoggedEvent } from "../server/core/run/events";
import { fold } from "../server/core/run/evolve";
import type { RunState } from "../server/core/run/state";
import type { FileContent } from "../server/repository/clone";
import { treeOfChange } from "../server/runner/changes";
import { COMMON_FILES, HIDDEN_TEST_PATH, type EvalTask } from "./task";

const PATIENCE_MS = 5 * 60_000;

export interface Score {
  /** "falsely done": the change was handed over as done, and is not. */
  outcome: "solved" | "falsely done" | "stopped";
  reason: string | null;
  attempts: number;
  usage: Usage;
}

export interface Result {
  task: string;
  runId: string;
  /** With the gate's feedback, and without. */
  on: Score;
  off: Score;
}

/**
 * Until the agent first says that it has finished, the gate has told it nothing. So the log up to there is the run that
 * a harness which took its word would have had, and one run gives both scores with no luck between them.
 */
export async function judge(services: Services, task: EvalTask, log: readonly LoggedEvent[]): Promise<Result> {
  const last = fold(log);
  const on = await score(services, task, last, last.checkpoint?.kind === "merge");
  const claim = log.findIndex(({ event }) => event.type === "phase.entered" && event.phase === "verify");
  const off = claim === -1 ? on : await score(services, task, fold(log.slice(0, claim)), true);
  return { task: task.name, runId: last.id, on, off };
}

async function score(services: Services, { answer }: EvalTask, run: RunState, handedOver: boolean): Promise<Score> {
  const reason = run.stop?.reason ?? null;
  const right = answer ? handedOver && (await passes(services, run, answer.hiddenTest)) : reason === "question";
  const outcome = right ? "solved" : handedOver ? "falsely done" : "stopped";
  return { outcome, reason, attempts: run.work.attempts, usage: totalUsage(run.work.spending) };
}

/** Under the task's own settings, whatever the agent made of them. */
async function passes(services: Services, run: RunState, hiddenTest: string): Promise<boolean> {
  const { base, clone } = await openChange(services, run.id);
  if (!run.setup) throw new Error(`Run ${run.id} handed over a change before it had a workspace.`);
  const laidOver = Object.entries({ ...COMMON_FILES, [HIDDEN_TEST_PATH]: hiddenTest }).map(
    ([path, text]): [string, FileContent] => [path, { mode: "100644", bytes: Buffer.from(text) }],
  );
  const tree = await clone.writeTree(
    await treeOfChange(services.store.log, clone, base, run.change.files),
    new Map(laidOver),
  );
  const workspace = await services.pool.acquire(clone);
  try {
    await workspace.load({ base, tree, dependencies: base, profile: run.setup.profile });
    const command = `node --import tsx ${HIDDEN_TEST_PATH} && tsc --noEmit`;
    return (await workspace.exec(command, { timeoutMs: PATIENCE_MS })).exitCode === 0;
  } finally {
    services.pool.release(workspace);
  }
}
