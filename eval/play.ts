import { answer } from "../server/commands/answer";
import { NewTask, startTask } from "../server/commands/start";
import type { Services } from "../server/compose/app";
import { UserFacingError } from "../server/core/base/errors";
import { cancelRun } from "../server/core/run/decisions";
import type { LoggedEvent } from "../server/core/run/events";
import { hasEnded, isRunnable, type RunState } from "../server/core/run/state";
import { waitForEvents } from "../server/store/follow";
import type { EvalTask } from "./task";

export type Choices = Pick<NewTask, "projectId" | "model" | "limits" | "noSandbox">;

/** Takes a task as far as a person who only waits would see it go, and returns its log up to there. */
export async function play(services: Services, task: EvalTask, choices: Choices): Promise<LoggedEvent[]> {
  const { queue } = services;
  const { log } = services.store;
  let run = await startTask(
    services,
    NewTask.parse({ ...choices, goal: task.goal, done: task.done, target: task.name }),
  );
  queue?.adopt(run.id);
  for (; isRunnable(run.status) || (await answerAside(services, run)); run = await log.state(run.id)) {
    await waitForEvents(log, run.id, run.seq);
  }
  // These say nothing about the model, and would be the same for every task.
  if (run.stop && ["environment", "provider", "crash"].includes(run.stop.reason))
    throw new UserFacingError("environment", `${task.name} stopped as ${run.stop.reason}: ${run.stop.message}`);
  const events = await log.read(run.id, { limit: run.seq });
  if (!hasEnded(run.status)) await log.append(run.id, cancelRun, { actor: "person" });
  return events;
}

/** No task needs a package or an unusual command. Returns whether there was such a question. */
async function answerAside(services: Services, { checkpoint }: RunState): Promise<boolean> {
  if (!checkpoint || checkpoint.kind === "merge") return false;
  if (checkpoint.kind === "sandbox")
    throw new UserFacingError("environment", `${checkpoint.problem} To go on without a sandbox, pass --no-sandbox.`);
  await answer(
    services,
    { role: "admin" },
    { checkpointId: checkpoint.id, decision: "reject", note: "", confirmed: [], attachments: [] },
  );
  return true;
}
