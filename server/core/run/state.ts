import type { FileChange } from "../model/change";
import type { Checkpoint, DependencySubject } from "../model/checkpoint";
import type { RunConflict } from "../model/conflict";
import type { Convention } from "../model/convention";
import type { Delivered, Delivery } from "../model/delivery";
import type { Limits, Task } from "../model/task";
import type { GateFailure } from "../model/verdict";
import { INITIAL_AGENT_STATE, type AgentState } from "./builtin/state";
import type {
  BlockReason,
  EventOf,
  FailReason,
  Identity,
  Landing,
  LoggedEvent,
  Phase,
  ReviewedBranch,
  Status,
} from "./events";
import { NO_EXPERIENCE, type Experience } from "./experience";
import type { GateState } from "./gate-state";

export interface Approval {
  files: readonly FileChange[];
  /** The kinds and files of the weakenings that were acknowledged. */
  weakenings: string[];
  /** No person gave it: the task's `yes` did. */
  waived: boolean;
  /** Which person, in a team. */
  by?: Identity;
}

/** How one attempt ended at the gate. */
export interface AttemptResult {
  attempt: number;
  passed: boolean;
  typeErrors: number;
  failedTests: number;
  summary: string;
  /** Null once the change has moved to another base, where these files would undo other people's work. */
  files: readonly FileChange[] | null;
}

/** Everything known about a run: the fold of its log. */
export interface RunState extends AgentState {
  id: string;
  seq: number;
  createdAt: number;
  updatedAt: number;
  projectId: string;
  taskId: string;
  task: Task;
  /** Who started it, in a team. */
  author?: Identity;
  /** Those who have handed back work of their own as its change. */
  coAuthors: Identity[];
  /** Set for a run with no agent. */
  review: ReviewedBranch | null;
  undoes: string | null;
  /** Null for a merge onto the target. */
  delivery: Delivery | null;
  convention: Convention | null;
  limits: Limits;

  status: Status;
  phase: Phase;
  phaseReason: string;
  stop: { reason: BlockReason | FailReason; message: string } | null;
  checkpoint: Checkpoint | null;
  /** The latest start. Only the worker that recorded it may record what it did. */
  worker: (EventOf<"run.started"> & { seq: number }) | null;
  /** Workers that have passed it on since it was last resumed, for a fault of their own machine. */
  unfitWorkers: string[];

  base: string | null;
  /** Null until the base has been installed and checked. */
  setup: EventOf<"workspace.prepared"> | null;
  files: readonly FileChange[];
  /** The files as they were at the latest approved install. Nothing else is ever installed. */
  installedFiles: readonly FileChange[];
  /** Conflicts that are no longer open. `inOwnMessage`: a person has written the commit message since. */
  settled: readonly (RunConflict & { inOwnMessage?: true })[];

  notes: string[];
  /** A person has sent a note that no request to the model has carried yet. */
  unheard: boolean;

  gate: GateState;
  /** Why the gate had to judge the same change again, until the agent or a person alters it. */
  checkedAgain: string | null;
  /** Red verdicts since the counters were last reset. */
  failures: GateFailure[];
  results: AttemptResult[];
  replanned: boolean;
  weakeningsReturned: boolean;

  /** The call that a person has allowed to run, once. */
  allowedCall: string | null;
  install: { subject: DependencySubject; approved: boolean; note: string } | null;
  /** Packages whose install scripts a person has allowed. */
  allowedScripts: string[];
  /** Content keys, so that a mark clears by itself when its file changes. */
  viewed: string[];
  /** The files as they were when a person last sent them back or changed them. */
  lastReviewed: readonly FileChange[] | null;
  /** The branch that a person took the change over as. */
  branch: string | null;
  /** A person has reviewed or handled the change, so `yes` no longer speaks for the person. */
  reviewed: boolean;
  approval: Approval | null;
  /** The commit message, if a person has written their own. It outlasts the approval that it came with. */
  ownMessage: string | null;
  /** The files are as a person set them, and so no attempt of the agent's. */
  handEdited: boolean;
  /** A merge that has begun and is not known to have ended. */
  landing: Landing | null;
  /** It is blocked, and only resuming can tell whether that merge went through. */
  mayHaveLanded: boolean;
  /** A person has resumed it since it was last set up, and may have mended something outside the repository. */
  resumedSinceSetup: boolean;
  merged: { commit: string; branch: string } | null;
  /** That commit is the user's own, which took the files of an interrupted merge along. */
  takenAlong: boolean;
  delivered: Delivered | null;

  /** Milliseconds: at work in all, of that on the model and on checks, and waiting for people. */
  time: { working: number; model: number; checks: number; waiting: number };
  /** How often its worker has died in the present step. */
  crashes: number;
  /** Its worker only waits, so a crash meanwhile is not this run's doing. */
  awaitsTurn: boolean;
  experience: Experience;
}

export function initialState({ runId, seq, at, event }: LoggedEvent<EventOf<"run.created">>): RunState {
  return {
    ...INITIAL_AGENT_STATE,
    id: runId,
    seq,
    createdAt: at,
    updatedAt: at,
    projectId: event.projectId,
    taskId: event.taskId,
    task: event.task,
    author: event.person,
    coAuthors: [],
    review: event.review,
    undoes: event.undoes ?? null,
    delivery: event.delivery ?? null,
    convention: event.convention ?? null,
    limits: event.task.limits,
    status: "queued",
    phase: event.review ? "verify" : "plan",
    phaseReason: openingReason(event),
    stop: null,
    checkpoint: null,
    worker: null,
    unfitWorkers: [],
    base: null,
    setup: null,
    files: [],
    installedFiles: [],
    settled: [],
    notes: [],
    unheard: false,
    gate: { kind: "due", earlier: null },
    checkedAgain: null,
    failures: [],
    results: [],
    replanned: false,
    weakeningsReturned: false,
    allowedCall: null,
    install: null,
    allowedScripts: [],
    viewed: [],
    lastReviewed: null,
    branch: null,
    reviewed: false,
    approval: null,
    ownMessage: null,
    handEdited: false,
    landing: null,
    mayHaveLanded: false,
    resumedSinceSetup: false,
    merged: null,
    takenAlong: false,
    delivered: null,
    time: { working: 0, model: 0, checks: 0, waiting: 0 },
    crashes: 0,
    awaitsTurn: false,
    experience: NO_EXPERIENCE,
  };
}

function openingReason({ review, undoes }: EventOf<"run.created">): string {
  if (undoes) return `A person asked to undo run ${undoes}.`;
  return review ? `${review.branch} was sent for review.` : "The task was created.";
}

export type RunKind = "task" | "review" | "undo";

export function kindOf({ review, undoes }: RunState): RunKind {
  return undoes ? "undo" : review ? "review" : "task";
}

export function hasEnded(status: Status): boolean {
  return status === "done" || status === "failed" || status === "cancelled";
}

/** Whether a run wants a worker. */
export function isRunnable(status: Status): boolean {
  return status === "queued" || status === "working";
}

/** Such runs take turns within their project. */
export function isOnItsWayToLand({ approval, landing }: RunState): boolean {
  return approval !== null || landing !== null;
}
