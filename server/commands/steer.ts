import { SCRIPTED_MODEL } from "../core/model/conversation";
import { resumeRun } from "../core/run/decisions";
import type { RunState } from "../core/run/state";
import { sendNote } from "../core/run/steering";
import { attach, type Attached, type Uploads } from "./attachments";
import { byPerson, type CommandContext } from "./context";
import { modelsOf, requireFitAgent, requirePrices, requireSight } from "./fit-models";

// What a person says to a run, where that needs a look at its model first.

/** `model` is about to replace the run's own. */
export async function attachTo(
  app: CommandContext,
  runId: string,
  uploads: Uploads,
  model?: string,
): Promise<Attached> {
  const attached = attach(uploads);
  const { agent, task, source } = await app.store.log.state(runId);
  if (agent && task.model !== SCRIPTED_MODEL)
    await requireSight(app, model ? { ...task, model, routes: {} } : task, source.question, attached.attachments);
  return attached;
}

export async function note(
  app: CommandContext,
  runId: string,
  text: string,
  uploads: Uploads,
  commandKey?: string,
): Promise<RunState> {
  const { attachments, blobs } = await attachTo(app, runId, uploads);
  return app.store.log.append(runId, (run) => sendNote(run, text, attachments), {
    ...byPerson(app, commandKey),
    blobs,
  });
}

export async function resume(
  app: CommandContext,
  runId: string,
  request: Omit<Parameters<typeof resumeRun>[1], "attachments"> & { attachments: Uploads },
  commandKey?: string,
): Promise<RunState> {
  const { log } = app.store;
  const { model, limits } = request;
  const { attachments, blobs } = await attachTo(app, runId, request.attachments, model);
  const run = await log.state(runId);
  if (model) requireFitAgent(app, { ...run.task, model, routes: {} });
  const isCapped = { ...run.limits, ...limits }.maxCost !== null;
  if (run.agent && isCapped && (model ?? limits.maxCost) && (model ?? run.task.model) !== SCRIPTED_MODEL)
    await requirePrices(modelsOf(app, model ? { ...run.task, model, routes: {} } : run.task, run.source.question));
  return log.append(runId, (latest) => resumeRun(latest, { ...request, attachments }), {
    ...byPerson(app, commandKey),
    blobs,
  });
}
