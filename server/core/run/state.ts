import type { Attachment, Image } from "../model/attachment";
import type { FileChange } from "../model/change";
import type { Answer, Checkpoint, DependencySubject, Feedback, Plan } from "../model/checkpoint";
import type { Identity, Landing } from "../model/commit";
import type { RunConflict } from "../model/conflict";
import type { Convention } from "../model/convention";
import type { Delivered, Delivery } from "../model/delivery";
import type { ErrandName, ErrandState } from "../model/errand";
import type { Gathered } from "../model/evidence";
import type { IssueLink, PullCheck, PullStanding, Remark, Reply } from "../model/forge";
import type { PicturesState } from "../model/pictures";
import type { Requester } from "../model/roles";
import type { AcpSource, BuiltinSource, CommitSource } from "../model/source";
import type { Spending } from "../model/spending";
import type { Limits, Task } from "../model/task";
import type { Diagnostic, GateFailure } from "../model/verdict";
import type { Wait } from "../model/wait";
import type { AcpState } from "./acp/state";
import type { BuiltinState } from "./builtin/state";
import type { BlockReason, EventOf, FailReason, Phase, Status } from "./events";
import type { GateState } from "./gate-state";

/** Everything known about a run: the fold of its log. */
export type RunState = RunFacts & Standing & Maker;

/** A run whose change the built-in agent makes. */
export type BuiltinRun = Extract<RunState, { source: BuiltinSource }>;
/** One whose change an outside agent makes. */
export type AcpRun = Extract<RunState, { source: AcpSource }>;
export type AgentRun = BuiltinRun | AcpRun;

export const isBuiltin = (run: RunState): run is BuiltinRun => run.source.kind === "builtin";
export const isAcp = (run: RunState): run is AcpRun => run.source.kind === "acp";
export const builtinOf = (run: RunState): BuiltinState | null => (isBuiltin(run) ? run.agent : null);

/** Each status has what explains it, and nothing that would explain another. */
export type Standing =
  | { status: "queued" | "working" | "cancelled"; checkpoint: null; stop: null; landed: null }
  | { status: "waiting_approval"; checkpoint: Checkpoint; stop: null; landed: null }
  | { status: "blocked"; checkpoint: null; stop: Block; landed: null }
  | { status: "failed"; checkpoint: null; stop: { reason: FailReason; message: string }; landed: null }
  /** Nothing has landed if it ended with an answer. */
  | { status: "done"; checkpoint: null; stop: null; landed: Landed | null };

/** A run has an agent's state if, and only if, an agent makes its change. */
export type Maker =
  | { source: BuiltinSource; agent: BuiltinState }
  | { source: AcpSource; agent: AcpState }
  | { source: CommitSource; agent: null };

export interface RunFacts {
  id: string;
  seq: number;
  createdAt: number;
  updatedAt: number;
  projectId: string;
  taskId: string;
  task: Task;
  /** What came with the goal. */
  attachments: readonly Attachment[];
  issue: IssueLink | null;
  /** Who started it, in a team. */
  author?: Requester;
  /** Null for a merge onto the target. */
  delivery: Delivery | null;
  convention: Convention | null;
  limits: Limits;

  phase: Phase;
  phaseReason: string;
  /** The latest start. Only the worker that recorded it may record what it did. */
  worker: (EventOf<"run.started"> & { seq: number }) | null;
  /** Null until the base has been installed and checked. */
  setup: EventOf<"workspace.prepared"> | null;
  gate: GateState;
  errands: Partial<Record<ErrandName, ErrandState>>;
  /** For the latest verdict. */
  evidence: Gathered | null;
  pictures: PicturesState;
  /** A merge that has begun and is not known to have ended. */
  landing: (Landing & { isPushed?: boolean }) | null;
  pull: RunPull | null;
  /** The reverts of its commit that have landed, and have not been undone themselves. */
  undos: readonly Undo[];

  change: RunChange;
  packages: RunPackages;
  work: Work;
  review: Review;
  recovery: Recovery;
  /** Milliseconds: at work in all, of that on the model and on checks, and waiting for people. */
  time: { working: number; model: number; checks: number; waiting: number };
  experience: Experience;
}

export interface Block {
  reason: BlockReason;
  message: string;
  /** A push had begun, and only resuming can tell whether it went through. */
  mayHaveLanded: boolean;
  awaitsForge?: boolean;
}

export interface Landed {
  commit: string;
  branch: string;
  delivered: Delivered | null;
  /** The commit is the user's own, which took the files of an interrupted merge along. */
  takenAlong: boolean;
  /** What became of the checkout whose working tree was reviewed. */
  checkout?: string;
}

export type Undo = Omit<EventOf<"undo.landed">, "type" | "person">;

/** A run's pull request. The run is done while that only waits, and takes a round of work for each answer. */
export interface RunPull extends PullStanding {
  number: number;
  url: string;
  /** It is someone else's, which the run has only vouched for. */
  isReviewed: boolean;
  openedAt: number;
  /** Null until the forge has been asked about the present head. */
  touchedAt: string | null;
  /** The `seq` of the latest event that told how it stands. */
  newsSeq: number;
  checks: readonly PullCheck[];
  remarks: readonly Remark[];
  conflicts: readonly string[];
  /** Why the forge can't be asked at present. */
  problem: string | null;
  /** The keys of the concerns that went to the agent, or that a person has left. */
  handled: readonly string[];
  /** How many answers have been approved and sent. */
  rounds: number;
  round: Round | null;
  /** The latest round was given up, and the agent doesn't know yet. */
  wasDropped: boolean;
  /** The run as it was when it last published. A round that is given up comes back to this. */
  published: {
    landed: Landed;
    /** The head that it added a commit to. */
    parent: string | null;
    approval: Approval | null;
    readings: Readings;
    facts: Pick<RunFacts, "setup" | "change" | "packages" | "gate" | "evidence" | "pictures" | "errands" | "phase">;
  };
}

/** The work on one answer. Its change is the whole pull request, so the gate and the reviewer see others' commits too. */
export interface Round {
  /** Of the event that began it. Unlike a count of rounds, that is not used again after one is given up. */
  seq: number;
  /** The commit that it builds on. Null until the branch has been read. */
  head: string | null;
  /** The change as the branch had it when the round began. Null if the round began by merging the target in. */
  start: Pick<RunChange, "base" | "files"> | null;
  /** What the pull request changes at `head`. */
  paths: readonly string[];
  mergesTarget: boolean;
  remarks: readonly string[];
  replies: readonly Reply[];
}

/** What the run would land. */
export interface RunChange {
  base: string | null;
  files: readonly FileChange[];
  /** Its maker's account of it, and the commit subject that goes with that. */
  summary: string;
  subject: string | null;
  /** The files are as a person set them, and so no attempt of the agent's. */
  handEdited: boolean;
  /** Conflicts that are no longer open. `inOwnMessage`: a person has written the commit message since. */
  settled: readonly (RunConflict & { inOwnMessage?: true })[];
  /** Why the gate had to judge these same files again. */
  checkedAgain: string | null;
}

export interface RunPackages {
  /** The change's files as they were at the latest approved install. Nothing else is ever installed. */
  installedFiles: readonly FileChange[];
  /** Packages whose install scripts a person has allowed. */
  allowedScripts: string[];
  /** A person's answer that has not been acted on yet. */
  answered: { subject: DependencySubject; approved: boolean; note: string } | null;
}

/** What any agent has been told, has tried and has spent. */
export interface Work {
  plan: Plan | null;
  notes: string[];
  /** Those that came with notes. */
  images: Image[];
  /** The agent's last word, if that was an answer and no change. */
  answer: string | null;
  /** What it said to the reviewer when it last handed over its change. */
  remark: string;
  /** A person has sent a note that no request to the model has carried yet. */
  unheard: boolean;
  /** The call that a person has allowed to run, once. */
  allowedCall: string | null;
  /** A request to a model or a tool's call that has begun, and has no outcome yet. */
  underWay: "request" | "call" | null;
  steps: number;
  attempts: number;
  spending: Spending;
  results: AttemptResult[];
  /** Red verdicts in a row, since a person last stepped in. */
  failures: GateFailure[];
  replanned: boolean;
  /** The agent has been asked once to do without its weakenings. */
  weakeningsReturned: boolean;
  /** It has been asked once for the tests that the evidence found lacking. */
  evidenceSent: boolean;
}

/** What people have done with the change. */
export interface Review {
  /** A person has reviewed or handled the change, so `yes` no longer speaks for them. */
  byPerson: boolean;
  approval: Approval | null;
  /** The latest, even if it holds no more, and where the run stood then. Null once a person has asked for changes. */
  lastApproval: (Approval & { base: string | null; attempts: number; settled: number; isReplaced: boolean }) | null;
  /** Why an approval, or the task's `yes`, has been taken away since the last answer. */
  withdrawn: string | null;
  /** The files as they were at the last answer. */
  answered: readonly FileChange[] | null;
  readings: Readings;
  /** The commit message, if a person has written their own. It outlasts the approval that it came with. */
  ownMessage: string | null;
  /** The branch that a person took the change over as. */
  branch: string | null;
  /** Those who have handed back work of their own as the change. */
  coAuthors: Identity[];
  /** The runs that ask about it. */
  questions: string[];
  /** The changes that were asked for, where there is no agent to make them. */
  feedback?: Feedback;
  /** The run that reviews a newer state of the same work. */
  replacedBy?: string;
}

/** A file as a person saw it. It was a change to `base`, which a rebase leaves behind. */
export interface SeenFile {
  base: string;
  file: FileChange;
}

export interface Reading {
  /** Marked as viewed, and unchanged when the latest merge checkpoint opened. */
  viewed: readonly SeenFile[];
  /** What they saw at earlier merge checkpoints, or null if that is nothing. */
  earlier: readonly SeenFile[] | null;
}

/** By `readerOf`. */
export type Readings = Readonly<Record<string, Reading>>;

/** What it takes to go on after a crash or a stop. */
export interface Recovery {
  /** How often its worker has died in the present step. */
  crashes: number;
  /** Its worker only waits, so a crash meanwhile is not this run's doing. */
  wait: Partial<Wait> | null;
  /** Workers that have passed it on since it was last resumed, for a fault of their own machine. */
  unfitWorkers: string[];
  /** A person has resumed it since it was last set up, and may have fixed something outside the repository. */
  resumedSinceSetup: boolean;
}

export interface Approval {
  files: readonly FileChange[];
  /** The kinds and files of the weakenings that were acknowledged. */
  weakenings: string[];
  /** No person gave it: the task's `yes` did. */
  waived: boolean;
  /** Which person, in a team. */
  by?: Requester;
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

/** What a run has been through. No decision depends on it: it is for people who look back. */
export interface Experience {
  /** The `seq` at which the present phase began, and at which each attempt did. */
  phaseStart: number;
  attemptStarts: number[];
  /** Each code once. */
  typeErrorCodes: string[];
  typeCheck: TypeCheck | null;
  /** The agent has handed over a change that weakens the checks, whether or not it took that back. */
  triedWeakening: boolean;
  /** As "edit_file no_match", each once. */
  toolErrors: string[];
  /** What people have answered at merge checkpoints, each decision once. */
  reviews: Answer["decision"][];
  /** Why it is blocked. Cancelling keeps this, since it says more than that a person gave up. */
  blockedOn: BlockReason | null;
}

/** The latest look at the types, by the agent or the gate. */
export interface TypeCheck {
  /** The step that has all of it. */
  seq: number;
  by: "agent" | "gate";
  /** How many errors the change has introduced, and the first few. `isCut`: there may be more than were recorded. */
  count: number;
  isCut: boolean;
  first: Diagnostic[];
  /** What the check said, in a line. */
  said: string;
  /** No file has changed since. */
  isCurrent: boolean;
}

export function hasEnded(status: Status): boolean {
  return status === "done" || status === "failed" || status === "cancelled";
}

/** Whether a run wants a worker. */
export function isRunnable(status: Status): boolean {
  return status === "queued" || status === "working";
}

/** Such runs take turns within their project. */
export function isOnItsWayToLand({ review, landing }: RunState): boolean {
  return review.approval !== null || landing !== null;
}
