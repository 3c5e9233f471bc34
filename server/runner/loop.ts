import { ProjectServers } from "../agents/mcp/project-servers";
import { messageOf, UserFacingError } from "../core/base/errors";
import { isRemoteUrl } from "../core/base/location";
import { checkAgain } from "../core/run/checking";
import type { BlockReason, EventOf, RunEvent } from "../core/run/events";
import { nextStep, restsOnChecks } from "../core/run/next-step";
import type { RunState } from "../core/run/state";
import type { Step } from "../core/run/step";
import { getProject, type Project } from "../store/projects";
import { diskFull, hasRoom, isDiskFull, requireRoom } from "../system/disk";
import { FileError } from "../workspace/files";
import type { App } from "./app";
import { whyOutdated } from "./checking";
import type { Claim } from "./claim";
import { Superseded, workerJournal } from "./journal";
import { Session } from "./session";
import { performAgentStep } from "./steps/builtin/perform";
import { checkConflicts } from "./steps/conflicts";
import { settleDependencies } from "./steps/install";
import { merge } from "./steps/merge";
import { prepare } from "./steps/prepare";
import { verify } from "./steps/verify";

const IN_DOUBT = "Its push may have arrived all the same: resuming finds out, and cancelling doesn't take it back.";

/** Takes a run as far as it can go without a person. Starting one and resuming one are the same loop. */
export async function driveRun(app: App, runId: string, signal: AbortSignal, claim: Claim): Promise<void> {
  try {
    await driveWhileHeld(app, runId, signal, claim);
  } finally {
    claim.end?.();
  }
}

async function driveWhileHeld(app: App, runId: string, signal: AbortSignal, claim: Claim): Promise<void> {
  const { database, log } = app.store;
  const { pool } = app;
  const project = await getProject(database, (await log.state(runId)).projectId);
  const { sandboxWaived, allowedCommands, allowedTools } = project.settings;
  const started: RunEvent = {
    type: "run.started",
    sandboxProblem: pool.machine.sandbox.problem,
    sandboxWaived,
    allowedCommands,
    allowedTools: allowedTools.length > 0 ? allowedTools : undefined,
    workerId: claim.workerId,
  };
  let hasStarted = false;
  const start = (run: RunState): RunEvent[] => {
    hasStarted = claim.mayStart(run);
    if (!hasStarted) return [];
    // In one write, so that there is no moment at which a run that only waits looks as if it were at work.
    return claim.mustWait?.(run) ? [started, { type: "turn.awaited" }] : [started];
  };
  const { worker } = await log.append(runId, start, { actor: "harness" });
  if (!hasStarted || !worker) return;
  const startSeq = worker.seq;

  const holds = (run: RunState): boolean => run.status === "working" && run.worker?.seq === startSeq;
  const leave = (event: RunEvent): Promise<RunState> =>
    log.append(runId, (run) => (holds(run) ? [event] : []), { actor: "harness" });
  let session: Session | undefined;
  let step: Step | undefined;
  const { home } = app.config;
  try {
    const clone = await app.clones.open(project.location);
    const servers = new ProjectServers(app.mcp, project, runId);
    session = new Session(app, clone, workerJournal(log, runId, startSeq), signal, servers);
    for (let run = await log.state(runId); holds(run); run = await log.state(runId)) {
      signal.throwIfAborted();
      requireRoom(home);
      if (!(await claim.goesOn(run, session)))
        return void (await leave({ type: "run.requeued", reason: "not_landing" }));
      step = nextStep(run);
      await perform(app, session, run, step);
    }
  } catch (error) {
    if (error instanceof Superseded) return;
    if (!signal.aborted && claim.isOutage?.(error))
      return void (await leave({ type: "run.requeued", reason: "outage" }));
    // Git and others have their own words for it, and what filled the disk may be in a workspace.
    const isFull = (!(error instanceof UserFacingError) && isDiskFull(error)) || !hasRoom(home);
    session?.close();
    if (isFull) await pool.reclaim(0).catch(() => undefined);
    if (signal.aborted) return void (await leave({ type: "run.interrupted" }));
    const [fault, run] = [isFull ? diskFull(home) : error, await log.state(runId)];
    // With no session, this machine could not even make its clone.
    if ((isFull || !session) && (await claim.passesOn?.(run)))
      return void (await leave({ type: "run.requeued", reason: "unfit", message: messageOf(fault) }));
    const blocked = blockedBy(fault, step);
    const wasRefused = fault instanceof UserFacingError && fault.code === "conflict";
    const isInDoubt = run.landing !== null && isRemoteUrl(project.location) && !wasRefused;
    await leave(isInDoubt ? { ...blocked, message: `${blocked.message} ${IN_DOUBT}`, mayHaveLanded: true } : blocked);
  } finally {
    session?.close();
  }
}

async function perform(app: App, session: Session, run: RunState, step: Step): Promise<void> {
  const { clone } = session;
  const readProject = (): Promise<Project> => getProject(app.store.database, run.projectId);
  // If a person got in first, the decision is out of date and is made again.
  const decide = async (events: RunEvent[]): Promise<void> => {
    await session.decide((latest) => (latest.seq === run.seq ? events : []));
  };
  const project = restsOnChecks(run, step) ? await readProject() : null;
  const why = project && (await whyOutdated(app, clone, run, project));
  if (why) return decide(checkAgain(why));

  switch (step.kind) {
    case "wait":
      return;
    case "record":
      return decide(step.events);
    case "prepare":
      return prepare(app, session, run);
    case "settleDependencies":
      return settleDependencies(session, run);
    case "checkConflicts":
      return checkConflicts(session, run);
    case "runGate":
      return verify(session, run, new ProjectServers(app.mcp, project ?? (await readProject()), run.id).checks);
    case "merge":
      return merge(session, run, async () => whyOutdated(app, clone, run, await readProject()));
    default:
      return performAgentStep(session, run, step);
  }
}

function blockedBy(error: unknown, step: Step | undefined): EventOf<"run.blocked"> {
  const block = (reason: BlockReason, message: string): EventOf<"run.blocked"> => ({
    type: "run.blocked",
    reason,
    message,
  });
  if (error instanceof UserFacingError || error instanceof FileError) {
    return block(step?.kind === "merge" ? "merge" : "environment", error.message);
  }
  console.error(error);
  return block(
    "crash",
    `Holdpoint hit an unexpected error (${messageOf(error)}). Its output has the details; resuming tries the step again.`,
  );
}
