import { UserFacingError } from "../core/base/errors";
import { parseCheckpointId, type Answer } from "../core/model/checkpoint";
import { forbidIf, whyNotApprove, type Caller } from "../core/model/roles";
import type { Done } from "../core/model/task";
import { answerCheckpoint } from "../core/run/decisions";
import type { RunState } from "../core/run/state";
import { readMended } from "../store/garbled";
import { getProject, updateProject } from "../store/projects";
import { getView } from "../store/run-queries";
import type { Uploads } from "./attachments";
import { byPerson, type CommandContext } from "./context";
import { attachTo } from "./steer";

export async function answer(
  app: CommandContext,
  caller: Caller,
  { attachments: uploads, ...given }: Answer & { done?: Done; attachments: Uploads },
  commandKey?: string,
): Promise<RunState> {
  const { database, log } = app.store;
  const place = parseCheckpointId(given.checkpointId);
  const [opening] = place ? await log.read(place.runId, { after: place.seq - 1, limit: 1 }) : [];
  if (opening?.event.type !== "checkpoint.opened") {
    throw new UserFacingError(
      "not_found",
      `There is no checkpoint ${given.checkpointId}: take its id from the run that is waiting.`,
    );
  }
  const { subject } = opening.event;
  if (given.decision === "approve") {
    const run = await readMended(app.store, () => getView(database, opening.runId));
    forbidIf(whyNotApprove(caller, subject.kind, run, (await getProject(database, run.projectId)).settings));
  }
  if (uploads.length > 0 && given.decision !== "revise")
    throw new UserFacingError(
      "usage",
      "Only a request for changes can take files: leave them out, or send them in a note.",
    );
  const { attachments, blobs } = await attachTo(app, opening.runId, uploads);
  return log.append(opening.runId, (run) => answerCheckpoint(run, { ...given, attachments }), {
    ...byPerson(app, commandKey),
    blobs,
    cause: opening.seq,
    // These two approvals reach beyond the run, so the project remembers them.
    alongside: async (transaction, { projectId }) => {
      if (given.decision !== "approve") return;
      if (subject.kind === "sandbox")
        await updateProject(transaction, projectId, () => ({ settings: { sandboxWaived: true } }));
      if (subject.kind !== "command" || !given.always) return;
      const [list, entry] = subject.tool
        ? (["allowedTools", subject.tool] as const)
        : (["allowedCommands", subject.command] as const);
      await updateProject(transaction, projectId, ({ settings }) => ({
        settings: { [list]: [...new Set([...settings[list], entry])] },
      }));
    },
  });
}
