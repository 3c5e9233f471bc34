import { findAgent, whyNotHere, whyNotWith } from "../agents/acp/catalogue";
import { capacityOf } from "../agents/models/capacity";
import { whyUnpriced } from "../agents/models/pricing";
import { resolveModel, type ModelConnection } from "../config/model-connection";
import { refuse } from "../core/base/errors";
import { imagesOf, type Attachment } from "../core/model/attachment";
import { Route } from "../core/model/conversation";
import type { Task } from "../core/model/task";
import { isPostgres } from "../store/dialect";
import type { CommandContext } from "./context";

export type Choice = Pick<Task, "model" | "routes" | "effort">;

/** Throws if one of them can't be had. A question asks only the model that plans. */
export function modelsOf(
  { config: { home, env } }: CommandContext,
  task: Choice,
  isQuestion: boolean,
): ModelConnection[] {
  return (isQuestion ? (["plan"] as const) : Route.options).map((route) => resolveModel(home, env, route, task));
}

/** An outside agent that can't work with this model, task or machine is refused before any work is done. */
export function requireFitAgent({ config: { home, env }, pool, store }: CommandContext, task: Task): void {
  if (!task.agent) return;
  const agent = findAgent(home, task.agent);
  // In a team, the run goes to a worker's machine.
  const ofMachine = isPostgres(store.database) ? null : whyNotHere(agent, pool.machine.sandbox);
  const why = whyNotWith(agent, resolveModel(home, env, "generate", task), task) ?? ofMachine;
  if (why) refuse(why);
}

/** A cap that can't be kept is refused before any work is done. */
export async function requirePrices(models: readonly ModelConnection[]): Promise<void> {
  for (const model of models) {
    const unpriced = await whyUnpriced(model);
    if (unpriced) refuse(unpriced);
  }
}

/** The model that writes the commit message is never shown an image, so it may be blind. */
export async function requireSight(
  app: CommandContext,
  task: Choice,
  isQuestion: boolean,
  attachments?: Attachment[],
): Promise<void> {
  const [image] = imagesOf(attachments);
  if (!image) return;
  const models = modelsOf(app, task, isQuestion).filter((_, at) => Route.options[at] !== "summarize");
  for (const model of models) {
    if ((await capacityOf(model)).seesImages === false)
      refuse(`${model.name} can't see images: choose another model, or leave ${image.name} out and describe it.`);
  }
}
