import type { Image } from "../model/attachment";
import { versionOf } from "../model/change";
import type { Checkpoint, CheckpointKind, Feedback, Plan } from "../model/checkpoint";
import type { Identity, ReviewedBranch } from "../model/commit";
import { describeConflict, givenUp, type RunConflict } from "../model/conflict";
import { SCRIPTED_MODEL } from "../model/conversation";
import type { Damage } from "../model/damage";
import type { Delivered, Delivery } from "../model/delivery";
import { ErrandName } from "../model/errand";
import { evidenceOf, type ShownVerdict } from "../model/evidence";
import { FORGE_NAMES, type IssueLink } from "../model/forge";
import { landingBranch } from "../model/landing-branch";
import { commitOf } from "../model/source";
import { totalUsage, type SpendingRow, type Usage } from "../model/spending";
import type { Limits, Task } from "../model/task";
import type { Diagnostic, FileStat } from "../model/verdict";
import { describeTurn } from "../run/acp/next-step";
import { kindOf, ownFiles, type RunKind } from "../run/answering";
import { whyAskedAgain } from "../run/asking-again";
import { describeBuiltinStep } from "../run/builtin/step";
import { mayLandAsBranch } from "../run/decisions";
import { standingOf, type ErrandStanding } from "../run/errands";
import type { Phase, Status } from "../run/events";
import { latestResult, openConflicts } from "../run/gate-state";
import { nextStep } from "../run/next-step";
import { viewersIn } from "../run/reading";
import { isAcp, type AttemptResult, type RunState, type TypeCheck, type Undo } from "../run/state";
import { mayRewind, maySendNote } from "../run/steering";
import { undoneBy } from "../run/undoing";
import { blindSpotsOf, type BlindSpots } from "./evidence";
import { pullViewOf, type PullSummary, type PullView } from "./pull";
import { describeWait } from "./waiting";

/** What `--json` prints. People script against it: fields may be added, never changed. */
export interface Summary {
  id: string;
  kind: RunKind;
  status: Status;
  phase: Phase;
  steps: number;
  attempts: number;
  stop: { reason: string; message: string } | null;
  checkpoint: { id: string; kind: CheckpointKind } | null;
  usage: Usage;
  verdict: ShownVerdict | null;
  merged: { commit: string; branch: string } | null;
  /** Set where `merged` names a branch of Holdpoint's, which people have yet to merge. */
  delivered: Delivered | null;
  /** The run whose commit has taken this one's change back. */
  undone: { runId: string; commit: string } | null;
  goal: string;
  /** The built-in example, whose model is a script. */
  scripted: boolean;
  /** A question's answer, or the agent's reply to a reviewer where it changed nothing. */
  answer: string | null;
  /** "builtin", or an outside agent's name. Null for a review or an undo. */
  agent: string | null;
  /** As it was when the forge was last asked. */
  pullRequest: (PullSummary & { mergeCommit: string | null }) | null;
  /** Only where a part of what the run stored was found unreadable. */
  damage?: Damage;
  /** Only of a review: the changes that were asked for, and the newer review that has taken its place. */
  feedback?: Feedback;
  replacedBy?: string;
  /** Only of a working tree that has landed: what became of its checkout. */
  checkout?: string;
}

export interface FileView extends FileStat {
  version: string;
  deleted: boolean;
  /** Who has marked it as it is now, by `readerOf`. */
  viewedBy: string[];
}

/** What the dashboard and the terminal show of a run, without its conversation. */
export interface RunView extends Summary {
  checkpoint: Checkpoint | null;
  seq: number;
  createdAt: number;
  updatedAt: number;
  projectId: string;
  task: Task;
  /** In a team: who started it, who handed work back, and who approved its merge. */
  author?: Identity;
  coAuthors?: Identity[];
  approver?: Identity;
  review: ReviewedBranch | null;
  undoes: string | null;
  /** Those that have landed, including any on a branch that people have yet to merge. */
  undos: readonly Undo[];
  /** The run that this one follows up or asks about, and the runs that ask about this one. */
  follows: string | null;
  questions: string[];
  /** What came with the goal. A text file has only its name here. */
  attachments: (Image | { name: string })[];
  issue?: IssueLink;
  delivery: Delivery | null;
  pull?: PullView;
  /** It is blocked, and goes on by itself once the forge answers again. */
  awaitsForge?: boolean;
  mayLandAsBranch: boolean;
  limits: Limits;
  base: string | null;
  phaseReason: string;
  /** What a working run is doing at this moment. */
  activity: string | null;
  /** It is queued, or its worker only waits. */
  waits: boolean;
  typeCheck: TypeCheck | null;
  plan: Plan | null;
  summary: string;
  /** What the agent told the reviewer beside that, which is no part of the commit. */
  remark: string;
  files: FileView[];
  /** Why the merge waits for a person though it was approved, or was to merge by itself. */
  askedAgain?: string;
  results: (Omit<AttemptResult, "files" | "summary"> & { rewindable: boolean })[];
  /** The `seq` at which each attempt began. */
  attemptStarts: number[];
  takesNotes: boolean;
  branch: string | null;
  /** The checks' raw output, as blobs. */
  outputs: { name: string; blob: string }[];
  /** Whether `verdict` is about the present files. */
  gated: boolean;
  errands: Partial<Record<ErrandName, ErrandStanding>>;
  /** Set once the coverage of `verdict` has been measured. */
  blindSpots?: BlindSpots;
  /** Why the same change had to be judged again. */
  checkedAgain?: string;
  /** Its conflicts with the target, if it has had any. An open one has no outcome. */
  conflicts?: { what: string; outcome: string | null }[];
  /** `merged` names the user's own commit, which took the files of an interrupted merge along. */
  takenAlong?: true;
  fixedErrors: Diagnostic[];
  preexistingErrors: Diagnostic[];
  spending: SpendingRow[];
  pricedUsd: number;
  time: RunState["time"];
  /** False where commands run with no sandbox. */
  sandboxed: boolean;
}

export function viewOf(run: RunState): RunView {
  const { stop, landed, source } = run;
  const from = commitOf(source);
  const result = latestResult(run.gate);
  const undo = undoneBy(run);
  return {
    id: run.id,
    kind: kindOf(run),
    status: run.status,
    phase: run.phase,
    steps: run.work.steps,
    attempts: run.work.attempts,
    stop: stop && { reason: stop.reason, message: stop.message },
    checkpoint: run.checkpoint,
    usage: totalUsage(run.work.spending),
    verdict: result && { ...result.verdict, evidence: evidenceOf(run.evidence) },
    merged: landed && { commit: landed.commit, branch: landed.branch },
    delivered: landed?.delivered ?? null,
    undone: undo && { runId: undo.runId, commit: undo.commit },
    goal: run.task.goal,
    scripted: run.task.model === SCRIPTED_MODEL,
    answer: run.work.answer,
    agent: agentOf(run),
    pullRequest: run.pull && { url: run.pull.url, state: run.pull.state, mergeCommit: run.pull.mergeCommit },
    seq: run.seq,
    createdAt: run.createdAt,
    updatedAt: run.updatedAt,
    projectId: run.projectId,
    task: run.task,
    author: run.author,
    coAuthors: run.review.coAuthors.length > 0 ? run.review.coAuthors : undefined,
    approver: run.review.approval?.by,
    review: from && {
      branch: from.branch,
      commit: from.commit,
      message: from.message,
      author: from.author,
      coAuthors: from.coAuthors,
      checkout: from.checkout,
      hasOwnMessage: from.hasOwnMessage,
      earlier: from.earlier,
    },
    feedback: run.review.feedback,
    replacedBy: run.review.replacedBy,
    checkout: landed?.checkout,
    undoes: source.kind === "undo" ? source.runId : null,
    undos: run.undos,
    follows: run.agent && run.source.follows,
    questions: run.review.questions,
    attachments: run.attachments.map((file) => ("blob" in file ? file : { name: file.name })),
    issue: run.issue ?? undefined,
    delivery: run.delivery,
    pull: pullViewOf(run),
    awaitsForge: run.status === "blocked" ? run.stop.awaitsForge : undefined,
    mayLandAsBranch: mayLandAsBranch(run),
    limits: run.limits,
    base: run.change.base,
    phaseReason: run.phaseReason,
    activity: activityOf(run),
    waits: run.status === "queued" || describeWait(run) !== null,
    typeCheck: run.experience.typeCheck,
    plan: run.work.plan,
    summary: run.change.summary,
    remark: run.work.remark,
    files: filesOf(run),
    askedAgain: whyAskedAgain(run) ?? undefined,
    results: run.work.results.map(({ attempt, passed, typeErrors, failedTests }) => {
      return { attempt, passed, typeErrors, failedTests, rewindable: mayRewind(run, attempt) };
    }),
    attemptStarts: run.experience.attemptStarts,
    takesNotes: maySendNote(run),
    branch: run.review.branch,
    outputs: result?.outputs ?? [],
    gated: run.gate.kind === "judged",
    errands: Object.fromEntries(ErrandName.options.map((errand) => [errand, standingOf(run, errand) ?? undefined])),
    blindSpots: run.evidence ? blindSpotsOf(run.evidence) : undefined,
    checkedAgain: run.change.checkedAgain ?? undefined,
    conflicts: conflictsOf(run),
    takenAlong: landed?.takenAlong || undefined,
    fixedErrors: result?.fixedErrors ?? [],
    preexistingErrors: result?.preexistingErrors ?? [],
    spending: run.work.spending.rows,
    pricedUsd: run.work.spending.pricedUsd,
    time: run.time,
    sandboxed: !run.worker?.sandboxProblem,
  };
}

export const agentOf = ({ agent, task }: RunState): string | null => agent && (task.agent ?? "builtin");

function conflictsOf({ gate, change: { settled, files }, task: { target } }: RunState): RunView["conflicts"] {
  const outcomeOf = (conflict: RunConflict): string => {
    const loss = givenUp(conflict, files, target);
    if (loss) return `Now the change ${loss}.`;
    return conflict.answer === "edit" ? "It was settled by an edit." : "The change's side was kept.";
  };
  const conflicts = [
    ...openConflicts(gate).map((conflict) => ({ what: describeConflict(conflict, target), outcome: null })),
    ...settled.map((conflict) => ({ what: describeConflict(conflict, target), outcome: outcomeOf(conflict) })),
  ];
  return conflicts.length > 0 ? conflicts : undefined;
}

function filesOf(run: RunState): FileView[] {
  const viewersOf = viewersIn(run);
  return ownFiles(run).map((file) => ({
    path: file.path,
    added: file.added,
    removed: file.removed,
    version: versionOf(file),
    deleted: file.content === null,
    viewedBy: viewersOf(file),
  }));
}

export function summaryOf(view: RunView): Summary {
  const { id, kind, status, phase, steps, attempts, stop, usage, verdict, merged, delivered, goal, scripted } = view;
  const checkpoint = view.checkpoint && { id: view.checkpoint.id, kind: view.checkpoint.kind };
  return {
    id,
    kind,
    status,
    phase,
    steps,
    attempts,
    stop,
    checkpoint,
    usage,
    verdict,
    merged,
    delivered,
    undone: view.undone,
    goal,
    scripted,
    answer: view.answer,
    agent: view.agent,
    pullRequest: view.pullRequest,
    ...(view.damage && { damage: view.damage }),
    ...(view.feedback && { feedback: view.feedback }),
    ...(view.replacedBy && { replacedBy: view.replacedBy }),
    ...(view.checkout && { checkout: view.checkout }),
  };
}

export function activityOf(run: RunState): string | null {
  const wait = describeWait(run);
  if (wait) return wait;
  // A turn goes on until the agent's next request, whatever is due after it.
  if (isAcp(run) && run.status === "working" && run.agent.isInTurn) return describeTurn(run);
  const step = nextStep(run);
  switch (step.kind) {
    case "wait":
      return null;
    case "record":
      return "Preparing the next step";
    case "prepare":
      return kindOf(run) === "question" ? "Opening the repository" : "Installing and checking the base";
    case "syncPull":
      return "Reading the pull request's branch";
    case "settleDependencies":
      return run.packages.answered?.approved ? "Installing the approved packages" : "Undoing the declined packages";
    case "checkConflicts":
      return "Seeing whether the conflicts are settled";
    case "runGate":
      return "Running the checks";
    case "gatherEvidence":
      return "Seeing how well the tests hold the change";
    case "merge":
      if (run.delivery?.pull) return `Sending it to ${FORGE_NAMES[run.delivery.pull.repository.kind]}`;
      return run.delivery ? `Delivering ${landingBranch(run)}` : `Merging into ${run.task.target}`;
    case "summarize":
      return "Waiting for the commit message";
    case "takeTurn":
      return isAcp(run) ? describeTurn(run) : null;
    default:
      return describeBuiltinStep(step);
  }
}
