import { z } from "zod";
import { Attachment, withAttachments } from "../model/attachment";
import { BlobId, FileChange, FilesDelta } from "../model/change";
import { Answer, Subject } from "../model/checkpoint";
import { Landing, ReviewedBranch } from "../model/commit";
import { Side, StoredConflict } from "../model/conflict";
import { Convention } from "../model/convention";
import { Delivered, Delivery } from "../model/delivery";
import { ErrandName } from "../model/errand";
import { LineCoverage, Mutants } from "../model/evidence";
import { IssueLink } from "../model/forge";
import { PicturedPage, PicturePlan } from "../model/pictures";
import { Profile } from "../model/profile";
import { Done, Limits, Task } from "../model/task";
import { Candidate, Diagnostic, GateFailure, Sha, Verdict } from "../model/verdict";
import { Wait } from "../model/wait";
import { ACP_EVENTS } from "./acp/events";
import { AGENT_EVENTS } from "./builtin/events";
import { event } from "./define-event";
import { PULL_EVENTS } from "./pull/events";

// Stored logs must open in every later version. Add events and optional fields; never change what is here.
export const EVENT_VERSION = 1;

export const Phase = z.enum(["plan", "retrieve", "edit", "verify", "commit"]);
export type Phase = z.infer<typeof Phase>;

export const Status = z.enum(["queued", "working", "waiting_approval", "blocked", "done", "failed", "cancelled"]);
export type Status = z.infer<typeof Status>;

export const BlockReason = z.enum([
  "stuck",
  "attempts",
  "loop",
  "format",
  "budget",
  "question",
  "provider",
  "environment",
  "merge",
  "crash",
  "agent",
  "pull_request",
]);
export type BlockReason = z.infer<typeof BlockReason>;

export const FailReason = z.enum(["rejected", "gate", "conflict", "revised"]);
export type FailReason = z.infer<typeof FailReason>;

const attachments = z.array(Attachment).optional();

export const RunEvent = z.discriminatedUnion("type", [
  event("run.created", {
    projectId: z.string(),
    taskId: z.string(),
    task: Task,
    review: ReviewedBranch.nullable(),
    /** The run whose commit this one reverts. `review` then names that commit, and the revert's message and author. */
    undoes: z.string().optional(),
    /** Left out for a merge onto the target. */
    delivery: Delivery.optional(),
    convention: Convention.optional(),
    /** The goal is a question, to be answered with no change. */
    question: z.boolean().optional(),
    /** The run that this one follows up, or asks about. */
    follows: z.string().optional(),
    /** Its text is among the attachments. */
    issue: IssueLink.optional(),
    attachments,
  }),
  /** A worker took the run. It notes the facts that policy needs, so that the core never has to look outside the log. */
  event("run.started", {
    sandboxProblem: z.string().nullable(),
    sandboxWaived: z.boolean(),
    allowedCommands: z.array(z.string()),
    allowedTools: z.array(z.string()).optional(),
    /** Which of a team's workers. */
    workerId: z.string().optional(),
  }),
  /** Its worker shut down in good order or, with `forDeletion`, stood back while deleted files were cleared out. */
  event("run.interrupted", { forDeletion: z.boolean().optional() }),
  /**
   * In a team: its worker fell silent, lost the database, gave up the project's turn to land, or is unfit for the
   * project, which `message` explains.
   */
  event("run.requeued", {
    reason: z.enum(["worker_lost", "outage", "not_landing", "unfit"]),
    message: z.string().optional(),
  }),
  /** Its worker only waits: for other runs to land or to finish their checks, or to ask a busy provider again. */
  event("turn.awaited", Wait.partial().shape),
  event("turn.taken", { for: Wait.shape.for.optional() }),
  /** The machine slept for this long. The time since the event before is no working time. */
  event("machine.slept", { ms: z.number() }),
  event("run.blocked", {
    reason: BlockReason,
    message: z.string(),
    /** A push had begun, and the remote can't be asked how it ended. */
    mayHaveLanded: z.boolean().optional(),
    /** It goes on by itself once the forge answers again. */
    awaitsForge: z.boolean().optional(),
  }),
  /** `model` replaces the task's own choices from here on. */
  event("run.resumed", { limits: Limits, model: z.string().optional() }),
  /** The run has used its attempts, and gets one more for what a person has just asked of the agent. */
  event("attempt.granted", {}),
  event("run.failed", { reason: FailReason, message: z.string() }),
  /** `replacedBy`: the run that reviews a newer state of the same work. */
  event("run.cancelled", { replacedBy: z.string().optional() }),
  /** It ends with the agent's answer, and lands nothing. */
  event("run.answered", {}),
  /** A person asked about this run. The question is a run of its own, so nothing else changes here. Deleting it empties `text`. */
  event("question.asked", { runId: z.string(), text: z.string(), deleted: z.boolean().optional() }),
  /** A person says anew what counts as done. */
  event("done.changed", { done: Done }),
  event("phase.entered", { phase: Phase, reason: z.string() }),
  /** Something that the agent must keep in mind from now on. */
  event("note.added", { text: z.string(), attachments }),
  /** A person's note to the agent, or answer to its question. Nothing goes to review until the agent has read it. */
  event("note.sent", { text: z.string(), question: z.string().optional(), attachments }),

  event("workspace.prepared", {
    base: Sha,
    profile: Profile,
    /** A digest of each MCP check, by name. */
    mcpChecks: z.record(z.string(), z.string()).optional(),
    baseline: z.string(),
    /** The repository's rules for agents: those of its root, the folders that have more, and its skills. */
    instructions: z.string().nullable(),
    ruleFolders: z.array(z.string()).optional(),
    skills: z.array(z.object({ name: z.string(), description: z.string() })).optional(),
    outline: z.string(),
  }),
  /** A question about a run is answered among that run's files. */
  event("change.borrowed", { files: z.array(FileChange), installedFiles: z.array(FileChange) }),

  event("install.started", {}),
  event("install.finished", {
    outcome: z.enum(["installed", "failed", "declined"]),
    output: z.string(),
    /** What became of the install scripts that a person ticked, and the hosts that they were refused. */
    scripts: z.string().optional(),
  }),

  /** The formatter changed files, which the next event holds, or it failed. */
  event("files.formatted", { paths: z.array(z.string()), problem: z.string().nullable() }),

  event("gate.started", Candidate.shape),
  event("gate.finished", {
    verdict: Verdict,
    failure: GateFailure.nullable(),
    feedback: z.string(),
    fixedErrors: z.array(Diagnostic),
    preexistingErrors: z.array(Diagnostic),
    outputs: z.array(z.object({ name: z.string(), blob: BlobId })),
  }),

  /** Both are about the latest verdict. `problem` says why it gave up. */
  event("errand.started", { errand: ErrandName, workerId: z.string().optional() }),
  event("errand.ended", { errand: ErrandName, problem: z.string().nullable() }),
  event("evidence.measured", { coverage: LineCoverage, mutants: Mutants }),
  /** All that have been tried so far. */
  event("evidence.tried", { mutants: Mutants }),
  /** The project's policy gave the agent the gaps, in the note that follows. */
  event("evidence.sent", {}),
  /** The agent wants these pages pictured for its reviewer. */
  event("pages.named", { paths: z.array(z.string()) }),
  /** A person wants these pages pictured or, with none, all pictures taken again. */
  event("pictures.asked", { paths: z.array(z.string()) }),
  /** Both are about the latest verdict, and replace what an earlier one said of the plan or of that page. */
  event("pictures.planned", { plan: PicturePlan }),
  event("page.pictured", { page: PicturedPage }),

  ...AGENT_EVENTS,
  ...ACP_EVENTS,
  event("files.changed", FilesDelta.shape),

  event("checkpoint.opened", { subject: Subject }),
  event("checkpoint.answered", Answer.shape),
  event("files.viewed", { paths: z.array(z.string()), viewed: z.boolean() }),
  /** A person took the change as a branch of their repository. */
  event("branch.created", { branch: z.string(), commit: Sha }),
  /** A person set the change's files themselves. Whatever was being done or asked about the old ones is void. */
  event("change.replaced", { by: z.enum(["drop", "rewind", "hand_back"]), summary: z.string() }),

  /** The target moved on, and the change was carried over to its new tip. Older logs have only the conflicts' paths. */
  event("change.rebased", {
    base: Sha,
    files: z.array(FileChange),
    conflicts: z.array(z.string()),
    details: z.array(StoredConflict).optional(),
    /** The branch that moved, if that is the pull request's own. */
    moved: z.string().optional(),
  }),
  /** One side was chosen. Both events name a conflict by its place among the open ones. */
  event("conflict.answered", { index: z.int(), side: Side }),
  event("conflicts.settled", { indexes: z.array(z.int()) }),
  /** The project is no longer checked as the run was set up to. Its verdict is void, and so is a merge not yet made. */
  event("checks.changed", { why: z.string() }),
  /** The project's settings, or a person's standing, no longer allow what the run began with. */
  event("power.withdrawn", {
    power: z.enum([
      "yes",
      "approval",
      "commands",
      "tools",
      "sandbox_waiver",
      "no_sandbox",
      "unreviewed_plan",
      "unreviewed_commands",
    ]),
    why: z.string(),
    /** Which commands or tools. */
    names: z.array(z.string()).optional(),
  }),
  /** A person chose another way to land. A merge that had begun was blocked, and is given up. */
  event("delivery.changed", Delivery.shape),
  event("merge.started", Landing.shape),
  /** A merge was cut short after it had written these files of the user's checkout, and the branch has moved since. */
  event("merge.interrupted", { paths: z.array(z.string()) }),
  /** `takenAlong`: the commit is the user's own, which took the files of an interrupted merge with it. */
  event("merge.finished", {
    commit: Sha,
    branch: z.string(),
    delivered: Delivered.optional(),
    takenAlong: z.boolean().optional(),
    /** What became of the checkout whose working tree was reviewed. */
    checkout: z.string().optional(),
  }),
  ...PULL_EVENTS,
  /** Another run has landed the revert of this one's commit. With `delivered`, that is on a branch of Holdpoint's. */
  event("undo.landed", { runId: z.string(), commit: Sha, branch: z.string(), delivered: z.boolean() }),
  /** That run has been undone in its turn. */
  event("undo.reverted", { runId: z.string() }),
]);
export type RunEvent = z.infer<typeof RunEvent>;
export type EventOf<Type extends RunEvent["type"]> = Extract<RunEvent, { type: Type }>;

export const Actor = z.enum(["person", "model", "harness"]);
export type Actor = z.infer<typeof Actor>;

/** An event in its place in the log. */
export interface LoggedEvent<Event extends RunEvent = RunEvent> {
  runId: string;
  seq: number;
  /** Milliseconds since 1970. */
  at: number;
  actor: Actor;
  /** The `seq` of the event that this one answers or follows from. */
  cause: number | null;
  event: Event;
}

/** A note in the words that the agent reads. */
export function noteText(event: EventOf<"note.added" | "note.sent">): string {
  if (event.type === "note.added") return withAttachments(event.text, event.attachments);
  const lead = event.question ? `You asked: ${event.question}\nA person answered` : "A person says";
  return withAttachments(`${lead}: ${event.text}`, event.attachments);
}

/** What an agent is shown of the base before it plans. */
export type Survey = Pick<EventOf<"workspace.prepared">, "outline" | "instructions" | "ruleFolders" | "skills">;
