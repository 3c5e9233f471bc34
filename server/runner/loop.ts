import { setImmediate as nextTick } from "node:timers/promises";
import { ProjectServers } from "../agents/mcp/project-servers";
import { messageOf, UserFacingError } from "../core/base/errors";
import { isRemoteUrl } from "../core/base/location";
import { checkAgain } from "../core/run/checking";
import type { BlockReason, EventOf, RunEvent } from "../core/run/events";
import { nextStep, restsOnChecks } from "../core/run/next-step";
import { withdrawnApprovals, withdrawnPowers } from "../core/run/powers";
import { isAcp, isBuiltin, type RunState } from "../core/run/state";
import type { Step } from "../core/run/step";
import { ForgeError } from "../landing/forge/forge";
import type { FolderUse } from "../repository/folder-users";
import { unlessNoLog } from "../store/damage";
import { getProject, type Project } from "../store/projects";
import { tellOfUndo } from "../store/undos";
import { diskFull, hasRoom, isDiskFull, requireRoom } from "../system/disk";
import { FileError } from "../workspace/files";
import type { App } from "./app";
import { whyOutdated } from "./checking";
import type { Claim } from "./claim";
import { holds, Superseded, workerJournal } from "./journal";
import { presentPowers } from "./powers";
import { Session } from "./session";
import { checkConflicts } from "./steps/conflicts";
import { gatherEvidenceFirst } from "./steps/evidence";
import { settleDependencies } from "./steps/install";
import { merge } from "./steps/merge";
import { prepare } from "./steps/prepare";
import { syncPull } from "./steps/pull-branch";
import { verify } from "./steps/verify";

const IN_DOUBT = "Its push may have arrived all the same: resuming finds out, and cancelling doesn't take it back.";

/** Takes a run as far as it can go without a person. Starting one and resuming one are the same loop. */
export async function driveRun(app: App, runId: string, signal: AbortSignal, claim: Claim): Promise<void> {
  try {
    const { database, log } = app.store;
    const project = await getProject(database, (await log.state(runId)).projectId);
    await app.clones.use(project.location, signal, async (use) => {
      const startSeq = await start(app, project, runId, claim);
      if (startSeq === null) return;
      const parting = await loop({ app, project, runId, startSeq, claim, ...use });
      if (parting) await log.append(runId, (run) => (holds(run, startSeq) ? [parting] : []), { actor: "harness" });
    });
  } catch (error) {
    // The run has been deleted, or has been set aside as damaged.
    unlessNoLog(error);
  } finally {
    claim.end?.();
  }
}

interface Drive extends FolderUse {
  app: App;
  project: Project;
  runId: string;
  startSeq: number;
  claim: Claim;
}

/** Gives the `seq` of its `run.started`, or null if the run is not this worker's to take. */
async function start({ store, pool }: App, { settings }: Project, runId: string, claim: Claim): Promise<number | null> {
  const { sandboxWaived, allowedCommands, allowedTools } = settings;
  const started: RunEvent = {
    type: "run.started",
    sandboxProblem: pool.machine.sandbox.problem,
    sandboxWaived,
    allowedCommands,
    allowedTools: allowedTools.length > 0 ? allowedTools : undefined,
    workerId: claim.workerId,
  };
  let hasStarted = false;
  const decide = (run: RunState): RunEvent[] => {
    hasStarted = claim.mayStart(run);
    if (!hasStarted) return [];
    // Both go in one write, so that a run that only waits never looks as if it were at work.
    return claim.mustWait?.(run) ? [started, { type: "turn.awaited", for: "landing" }] : [started];
  };
  const { worker } = await store.log.append(runId, decide, { actor: "harness" });
  return hasStarted && worker ? worker.seq : null;
}

/** Takes steps for as long as it holds the run. If it has to let go, it gives the event that says why. */
async function loop(drive: Drive): Promise<RunEvent | null> {
  const { app, project, runId, startSeq, signal, claim } = drive;
  const { log } = app.store;
  let session: Session | undefined;
  let step: Step | undefined;
  const servers = new ProjectServers(app.mcp, project, runId);
  try {
    const clone = await app.clones.open(project.location);
    session = new Session(app, clone, workerJournal(log, runId, startSeq), signal, {
      holder: { projectId: project.id, runId },
      servers,
      readRun: (id) => log.state(id),
      tellOfUndo: (undo) => tellOfUndo(log, undo),
      whyOverCap: async (model) => (await claim.whyOverCap?.(project.id, model)) ?? null,
      withdrawnPowers: async (run) =>
        withdrawnPowers(run, await presentPowers(run, await getProject(app.store.database, project.id), clone, claim)),
    });
    for (let run = await log.state(runId); holds(run, startSeq); run = await log.state(runId)) {
      signal.throwIfAborted();
      if (drive.isWanted()) return { type: "run.interrupted", forDeletion: true };
      requireRoom(app.config.home);
      if (!(await claim.goesOn(run, session))) return { type: "run.requeued", reason: "not_landing" };
      step = nextStep(run);
      await perform(drive, { session, servers }, run, step);
      // Quick steps never wait for the system, so a long row of them would keep the server from answering anyone.
      // After the last one, the workspace goes back at once.
      if (holds(await log.state(runId), startSeq)) await nextTick();
    }
    return null;
  } catch (error) {
    // The workspace goes back first, so that it can be deleted to make room on a full disk.
    session?.close();
    return await afterFault(drive, error, { step, hasClone: session !== undefined });
  } finally {
    session?.close();
  }
}

/** These run code or call out, so each first looks whether the project still allows what it did. */
const USES_POWERS: Step["kind"][] = [
  "prepare",
  "settleDependencies",
  "runTool",
  "takeTurn",
  "runGate",
  "gatherEvidence",
];

async function perform(
  { app, claim }: Drive,
  { session, servers }: { session: Session; servers: ProjectServers },
  run: RunState,
  step: Step,
): Promise<void> {
  const { clone } = session;
  const readProject = (): Promise<Project> => getProject(app.store.database, run.projectId);
  // If a person got in first, the decision is out of date and is made again.
  const decide = async (events: RunEvent[]): Promise<void> => {
    await session.decide((latest) => (latest.seq === run.seq ? events : []));
  };
  const objections = async (withdrawn: typeof withdrawnPowers, usesChecks: boolean): Promise<RunEvent[]> => {
    const project = await readProject();
    servers.project = project;
    const why = usesChecks && (await whyOutdated(app, clone, run, project));
    return why ? checkAgain(why) : withdrawn(run, await presentPowers(run, project, clone, claim));
  };
  const usesChecks = restsOnChecks(run, step);
  const objected = usesChecks || USES_POWERS.includes(step.kind) ? await objections(withdrawnPowers, usesChecks) : [];
  if (objected.length > 0) return decide(objected);

  switch (step.kind) {
    case "wait":
      return;
    case "record":
      return decide(step.events);
    case "prepare":
      return prepare(app, session, run);
    case "syncPull":
      return syncPull(session, run);
    case "settleDependencies":
      return settleDependencies(session, run);
    case "checkConflicts":
      return checkConflicts(session, run);
    case "runGate":
      return verify(session, run, servers.checks);
    case "gatherEvidence":
      return gatherEvidenceFirst(session, run);
    case "merge":
      return merge(app, session, run, () => objections(withdrawnApprovals, true));
    case "summarize":
      if (run.agent) return (await import("./steps/summarize")).summarize(session, run);
      break;
    case "takeTurn":
      if (isAcp(run)) return app.agents.acp.perform(session, run, step);
      break;
    default:
      if (isBuiltin(run)) return app.agents.builtin.perform(session, run, step);
  }
  throw new Error(`Run ${run.id} has no agent for the step ${step.kind}.`);
}

async function afterFault(
  { app, project, runId, signal, claim, isWanted }: Drive,
  error: unknown,
  { step, hasClone }: { step: Step | undefined; hasClone: boolean },
): Promise<RunEvent | null> {
  if (error instanceof Superseded) return null;
  if (!signal.aborted && claim.isOutage?.(error)) return { type: "run.requeued", reason: "outage" };
  const { home } = app.config;
  // Git and other programs report a full disk in their own words, so the disk itself is asked too.
  const isFull = (!(error instanceof UserFacingError) && isDiskFull(error)) || !hasRoom(home);
  if (isFull) await app.pool.reclaim(0).catch(() => undefined);
  if (signal.aborted) return { type: "run.interrupted", forDeletion: isWanted() || undefined };

  const fault = isFull ? diskFull(home) : error;
  const run = await app.store.log.state(runId);
  if ((isFull || !hasClone) && (await claim.passesOn?.(run)))
    return { type: "run.requeued", reason: "unfit", message: messageOf(fault) };
  const blocked = blockedBy(fault, step);
  if (fault instanceof ForgeError) return { ...blocked, ...awaitingForge(fault) };
  const wasRefused = fault instanceof UserFacingError && fault.code === "conflict";
  const isInDoubt = run.landing !== null && (isRemoteUrl(project.location) || run.pull !== null) && !wasRefused;
  return isInDoubt ? { ...blocked, message: `${blocked.message} ${IN_DOUBT}`, mayHaveLanded: true } : blocked;
}

/** What passes by itself, or with a new token, needs nobody to resume the run. */
function awaitingForge({ fault, message }: ForgeError): Partial<EventOf<"run.blocked">> {
  if (fault !== "outage" && fault !== "rate_limit" && fault !== "token") return {};
  return {
    awaitsForge: true,
    message: `${message} The approval is kept, and a running server goes on by itself once the forge answers.`,
  };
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
