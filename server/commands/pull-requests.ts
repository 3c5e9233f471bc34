import { refuse, UserFacingError } from "../core/base/errors";
import { commitText, proposedMessage } from "../core/run/commit-message";
import { presentResult } from "../core/run/gate-state";
import { callForPerson, leaveConcerns } from "../core/run/pull/concerns";
import type { HandOver } from "../core/run/pull/handing-over";
import type { RunState } from "../core/run/state";
import { handToAgent } from "../runner/pulls/look";
import { getProject } from "../store/projects";
import type { Uploads } from "./attachments";
import { byPerson, type CommandContext } from "./context";
import { openChange } from "./open-change";
import { attachTo, type resume } from "./steer";

export async function handPullOver(
  app: CommandContext,
  runId: string,
  { attachments: uploads, ...asked }: Omit<HandOver, "attachments"> & { attachments: Uploads },
  commandKey?: string,
): Promise<RunState> {
  const { database, log } = app.store;
  const project = await getProject(database, (await log.state(runId)).projectId);
  if (project.archived) refuse(`${project.name} is archived: restore it on its page in Settings, and try again.`);
  const { attachments, blobs } = await attachTo(app, runId, uploads);
  return handToAgent(app, runId, { ...asked, attachments }, { ...byPerson(app, commandKey), blobs });
}

/** For a run that only waits for its pull request, resuming is handing that over. */
export function resumePull(
  app: CommandContext,
  runId: string,
  { note, attachments, done, model, asBranch, limits }: Parameters<typeof resume>[2],
  commandKey?: string,
): Promise<RunState> {
  if (done || model || asBranch || Object.keys(limits).length > 0)
    throw new UserFacingError(
      "usage",
      `Run ${runId} waits for its pull request: resume it with nothing but a note or files.`,
    );
  return handPullOver(app, runId, { note, attachments }, commandKey);
}

/** `keys` are what the person saw, so a concern that has come since calls for them again. */
export async function leavePull(app: CommandContext, runId: string, keys: readonly string[]): Promise<RunState> {
  const { log } = app.store;
  await log.append(runId, (run) => leaveConcerns(run, keys), byPerson(app));
  return log.append(runId, callForPerson, { actor: "harness" });
}

/** What approving would write in a new pull request. `message` is a commit message in place of the proposed one. */
export async function draftOfPull(
  app: CommandContext,
  runId: string,
  message?: string,
): Promise<{ title: string; body: string }> {
  const { run, clone } = await openChange(app, runId);
  const verdict = presentResult(run.gate)?.verdict;
  const delivery = run.delivery?.pull;
  if (!verdict?.passed || !delivery || delivery.existing) refuse(`Run ${runId} is not about to open a pull request.`);
  const { wordsOf } = await import("../landing/forge/publish");
  const text = commitText(message?.trim() || proposedMessage(run));
  return wordsOf(clone, run, delivery, text, { verdict, commit: null, approver: null });
}
