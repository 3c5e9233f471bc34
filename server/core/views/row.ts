import { firstLine } from "../base/text";
import type { CheckpointKind } from "../model/checkpoint";
import { SCRIPTED_MODEL } from "../model/conversation";
import type { Damage } from "../model/damage";
import { describeLanded } from "../model/landing-branch";
import { totalUsage, type Usage } from "../model/spending";
import type { Wait } from "../model/wait";
import { kindOf, ownFiles, type RunKind } from "../run/answering";
import type { BlockReason, FailReason, Phase, Status } from "../run/events";
import { builtinOf, isAcp, isOnItsWayToLand, type RunState } from "../run/state";
import { undoneBy } from "../run/undoing";
import { describeSubject, describeUndo } from "./narrate";
import { pullSummaryOf, type PullSummary } from "./pull";
import { describePullStanding } from "./status";
import { activityOf, agentOf } from "./view";
import { WAITING_FOR_WORKER } from "./waiting";

export type StopReason = BlockReason | FailReason | "cancelled";

/** A run in one line of a list. Unlike its view, it stays small however large the change. */
export interface RunRow {
  id: string;
  kind: RunKind;
  projectId: string;
  title: string;
  status: Status;
  phase: Phase;
  checkpoint: { id: string; kind: CheckpointKind } | null;
  reason: StopReason | null;
  /** What it asks, why it stopped or what it is doing. */
  standing: string;
  /** Null for a review or an undo. */
  agent: string | null;
  model: string | null;
  scripted: boolean;
  createdAt: number;
  updatedAt: number;
  attempts: number;
  steps: number;
  usage: Usage;
  pricedUsd: number;
  files: number;
  added: number;
  removed: number;
  commit: string | null;
  /** Missing from the rows of notices that an earlier version left unsent. */
  delivered?: boolean;
  pullRequest?: PullSummary;
  /** The URL of the issue that it was made from. */
  issue?: string;
  /** It goes on by itself once the forge answers again. */
  awaitsForge?: true;
  /** The run that has taken its change back. */
  undone?: string;
  /** The run whose change it takes back. */
  undoes?: string;
  wait?: Partial<Wait>;
  /** It has been approved, and is on its way to land. */
  lands?: boolean;
  damage?: Damage;
}

export function stopReason({ status, stop, experience }: RunState): StopReason | null {
  return status === "cancelled" ? (experience.blockedOn ?? "cancelled") : (stop?.reason ?? null);
}

/** The model that wrote the first attempt, or else the one that was asked. */
function modelOf(run: RunState): string | null {
  const { rows } = run.work.spending;
  const asked = isAcp(run) ? run.agent.model : builtinOf(run)?.conversation?.model;
  return (rows.find(({ route }) => route === "generate") ?? rows[0])?.model ?? asked ?? run.task.model;
}

function standingOf(run: RunState): string {
  if (run.checkpoint) return describeSubject(run.checkpoint);
  const undo = undoneBy(run);
  if (undo) return describeUndo(undo);
  if (run.landed && run.pull) return describePullStanding(run.pull);
  if (run.landed) return describeLanded(run.landed, run.landed.delivered);
  if (run.review.replacedBy) return `Replaced by the newer review ${run.review.replacedBy}`;
  if (run.status === "done") return (run.work.answer ?? "").replace(/^#+ /, "");
  return run.stop?.message ?? activityOf(run) ?? (run.status === "queued" ? WAITING_FOR_WORKER : "Cancelled");
}

export function rowOf(run: RunState): RunRow {
  const files = ownFiles(run);
  const undo = undoneBy(run);
  const isWorking = run.status === "working";
  return {
    id: run.id,
    kind: kindOf(run),
    projectId: run.projectId,
    title: firstLine(run.task.goal, 200),
    status: run.status,
    phase: run.phase,
    checkpoint: run.checkpoint && { id: run.checkpoint.id, kind: run.checkpoint.kind },
    reason: stopReason(run),
    standing: firstLine(standingOf(run), 300),
    agent: agentOf(run),
    model: modelOf(run),
    scripted: run.task.model === SCRIPTED_MODEL,
    createdAt: run.createdAt,
    updatedAt: run.updatedAt,
    attempts: run.work.attempts,
    steps: run.work.steps,
    usage: totalUsage(run.work.spending),
    pricedUsd: run.work.spending.pricedUsd,
    files: files.length,
    added: files.reduce((sum, { added }) => sum + added, 0),
    removed: files.reduce((sum, { removed }) => sum + removed, 0),
    commit: run.landed?.commit ?? null,
    delivered: Boolean(run.landed?.delivered),
    pullRequest: pullSummaryOf(run) ?? undefined,
    issue: run.issue?.url,
    ...(run.stop && "awaitsForge" in run.stop && { awaitsForge: true }),
    ...(run.source.kind === "undo" && { undoes: run.source.runId }),
    ...(undo && { undone: undo.runId }),
    ...(isWorking && run.recovery.wait && { wait: run.recovery.wait }),
    ...(isWorking && { lands: isOnItsWayToLand(run) }),
  };
}
