import { imagesOf } from "../model/attachment";
import { applyDelta } from "../model/change";
import { checkpointId } from "../model/checkpoint";
import { isDependencyFile } from "../model/dependency-files";
import { evolveAcp } from "./acp/evolve";
import { evolveBuiltin } from "./builtin/evolve";
import { followErrands } from "./errands";
import { noteText, type Actor, type EventOf, type LoggedEvent, type Phase, type RunEvent } from "./events";
import { followEvidence } from "./evidence";
import { gainExperience } from "./experience";
import { latestResult, openConflicts, outdated, presentResult } from "./gate-state";
import { initialState } from "./initial";
import { weakeningKeys } from "./merge-policy";
import { patched, STANDING, type Patch } from "./patch";
import { followPictures } from "./pictures";
import { afterWithdrawal, speaksForAuthor } from "./powers";
import { madeProgress } from "./progress";
import { followPull } from "./pull/evolve";
import { afterAnswering, afterConflicts, afterMarking, atNextReview } from "./reading";
import { afterChoice, afterEdit, afterRebase } from "./settling";
import { isAcp, isBuiltin, type Recovery, type RunState } from "./state";
import { afterSummary } from "./summary";
import { followUnderWay } from "./under-way";
import { upcast, type Current, type CurrentEvent } from "./upcast";

export function fold(log: readonly LoggedEvent[]): RunState {
  const [first, ...rest] = log;
  const event = first && upcast(first.event);
  if (!first || event?.type !== "run.created") throw new Error("A run's log must begin with run.created.");
  return rest.reduce(evolve, initialState(first, event));
}

export function evolve(run: RunState, logged: LoggedEvent): RunState {
  const event = upcast(logged.event, openConflicts(run.gate));
  const patches = [
    always(run, logged),
    followUnderWay(run, logged.event),
    followErrands(run, logged.event, logged.seq),
    followEvidence(run, logged.event),
    followPictures(run, logged.event),
    consequences(run, event, logged),
    isBuiltin(run) ? evolveBuiltin(run, event) : isAcp(run) ? evolveAcp(run, event) : {},
  ];
  const after = patches.reduce(patched, run);
  return after.delivery?.pull ? patched(after, followPull(after, logged)) : after;
}

/** These can come before each try at a step that crashes. Any other event shows that the step was got past. */
const NO_HEADWAY: RunEvent["type"][] = [
  "run.started",
  "run.interrupted",
  "run.requeued",
  "machine.slept",
  "agent.prompted",
  "model.requested",
  "summary.requested",
  "tool.started",
  "install.started",
  "files.formatted",
  "gate.started",
  "errand.started",
  "evidence.measured",
  "evidence.tried",
  "note.sent",
  "files.viewed",
  "branch.created",
  "turn.awaited",
  "turn.taken",
];

/** News of other runs, or of the forge. It leaves this run's clock as it was, even if that has ended. */
const FROM_ELSEWHERE: RunEvent["type"][] = ["question.asked", "undo.landed", "undo.reverted", "pull.seen", "pull.lost"];

/** A run is judged afresh on its progress once a person has stepped in. */
const FRESH_START = { failures: [], replanned: false };

/** What every event changes. */
function always(run: RunState, logged: LoggedEvent): Patch {
  const { type, person } = logged.event;
  if (FROM_ELSEWHERE.includes(type)) return { seq: logged.seq };
  return {
    seq: logged.seq,
    updatedAt: logged.at,
    time: passTime(run, logged),
    experience: gainExperience(run, logged),
    recovery: NO_HEADWAY.includes(type) ? {} : { crashes: 0 },
    review: speaksForAuthor(run, person) ? {} : { byPerson: true },
  };
}

function consequences(run: RunState, event: CurrentEvent, { seq, actor }: LoggedEvent): Patch {
  const { change, gate, recovery, review, work } = run;
  switch (event.type) {
    case "run.created":
      throw new Error(`Run ${run.id} was created twice.`);
    case "run.started": {
      const crashes = recovery.crashes + Number(run.status === "working" && !recovery.wait);
      return { standing: STANDING.working, worker: { ...event, seq }, recovery: { crashes, wait: null } };
    }
    case "turn.awaited":
      return { recovery: { wait: { for: event.for, behind: event.behind } } };
    case "turn.taken":
      return { recovery: { wait: null } };
    case "run.interrupted":
      return { standing: STANDING.queued };
    case "run.requeued":
      return { standing: STANDING.queued, recovery: afterRequeue(run, event) };
    case "run.blocked": {
      const { reason, message, mayHaveLanded = false, awaitsForge } = event;
      const stop = { reason, message, mayHaveLanded, ...(awaitsForge && { awaitsForge }) };
      return { standing: { status: "blocked", stop, checkpoint: null, landed: null } };
    }
    case "run.resumed":
      return resume(run, event);
    case "attempt.granted":
      return { limits: { ...run.limits, maxAttempts: work.attempts + 1 } };
    case "run.failed": {
      const { reason, message } = event;
      return { standing: { status: "failed", stop: { reason, message }, checkpoint: null, landed: null } };
    }
    case "run.cancelled":
      return { standing: STANDING.cancelled, review: event.replacedBy ? { replacedBy: event.replacedBy } : {} };
    case "run.answered":
      return { standing: { status: "done", landed: null, checkpoint: null, stop: null } };
    case "question.asked":
      return event.deleted ? {} : { review: { questions: [...review.questions, event.runId] } };
    case "done.changed":
      return {
        task: { ...run.task, done: event.done, doneBy: undefined },
        gate: outdated(gate),
        work: FRESH_START,
        review: { approval: null },
      };
    case "phase.entered":
      return { phase: event.phase, phaseReason: event.reason, ...enterPhase(run, event.phase) };
    case "note.added":
    case "note.sent": {
      const images = [...work.images, ...imagesOf(event.attachments)];
      const unheard = work.unheard || event.type === "note.sent";
      return { work: { notes: [...work.notes, noteText(event)], images, unheard } };
    }

    case "workspace.prepared":
      return { setup: event, change: { base: event.base }, recovery: { resumedSinceSetup: false } };
    case "change.borrowed":
      return { change: { files: event.files }, packages: { installedFiles: event.installedFiles } };
    case "files.changed": {
      const files = applyDelta(change.files, event);
      // Going back to the base's packages needs nobody's approval.
      const packages = files.some(({ path }) => isDependencyFile(path)) ? {} : { installedFiles: [] };
      return { change: { files, checkedAgain: null }, packages, gate: afterEdit(gate, change.files, files) };
    }
    case "install.finished":
      return { packages: { answered: null, ...(event.outcome === "installed" && { installedFiles: change.files }) } };
    case "gate.started":
      return { gate: outdated(gate, event.stillOpen) };
    case "gate.finished":
      return gate.kind === "conflicted" ? {} : judge(run, event);
    case "checks.changed":
      return {
        standing: run.checkpoint ? STANDING.queued : undefined,
        setup: null,
        landing: null,
        gate: outdated(gate),
        change: { checkedAgain: latestResult(gate) && event.why },
        work: FRESH_START,
      };

    case "summary.written":
    case "summary.failed":
      return afterSummary(run, event);
    case "checkpoint.opened": {
      const checkpoint = { ...event.subject, id: checkpointId(run.id, seq) };
      return {
        standing: { status: "waiting_approval", checkpoint, stop: null, landed: null },
        review: checkpoint.kind === "merge" ? { readings: atNextReview(run) } : {},
      };
    }
    case "checkpoint.answered":
      return { standing: STANDING.queued, ...answer(run, event, actor) };
    case "power.withdrawn":
      return afterWithdrawal(run, event);
    case "files.viewed":
      return { review: { readings: afterMarking(run, event.person, event.paths, event.viewed) } };
    case "branch.created":
      return { review: { branch: event.branch, byPerson: true } };
    case "change.replaced":
      return replace(run, event);

    case "change.rebased":
      return rebase(run, event);
    case "conflict.answered":
      return { gate: afterChoice(gate, event) };
    case "conflicts.settled": {
      const conflicts = openConflicts(gate);
      const settled = conflicts.filter((_, index) => event.indexes.includes(index));
      const left = conflicts.filter((conflict) => !settled.includes(conflict));
      return { gate: outdated(gate, left), change: { settled: [...change.settled, ...settled] } };
    }
    case "delivery.changed":
      return { delivery: { extend: event.extend, remote: event.remote }, landing: null };
    case "merge.started":
      return { landing: event };
    case "merge.finished": {
      const { commit, branch, delivered = null, takenAlong = false, checkout } = event;
      const landed = { commit, branch, delivered, takenAlong, checkout };
      return { standing: { status: "done", landed, checkpoint: null, stop: null }, landing: null };
    }
    case "undo.landed": {
      const { runId, commit, branch, delivered } = event;
      return { undos: [...run.undos.filter((known) => known.runId !== runId), { runId, commit, branch, delivered }] };
    }
    case "undo.reverted":
      return { undos: run.undos.filter(({ runId }) => runId !== event.runId) };
    default:
      return {};
  }
}

function judge({ work, change }: RunState, result: EventOf<"gate.finished">): Patch {
  const failures = result.failure ? [...work.failures, result.failure] : [];
  const { passed, typeErrors, tests } = result.verdict;
  const counts = { typeErrors: typeErrors.introduced.length, failedTests: tests.failed.length };
  const attempt = { attempt: work.attempts, passed, ...counts, summary: change.summary, files: change.files };
  // Later verdicts within an attempt are about what a rebase or a person made of it, and not about the agent's work.
  const endsAttempt = !change.handEdited && work.results.at(-1)?.attempt !== work.attempts;
  return {
    gate: { kind: "judged", result },
    work: {
      failures,
      replanned: work.replanned && !madeProgress(failures),
      results: endsAttempt ? [...work.results, attempt] : work.results,
    },
  };
}

function afterRequeue({ recovery, worker }: RunState, { reason }: EventOf<"run.requeued">): Partial<Recovery> {
  if (reason === "unfit") return { unfitWorkers: [...new Set([...recovery.unfitWorkers, worker?.workerId ?? ""])] };
  return { crashes: recovery.crashes + Number(reason !== "not_landing" && !recovery.wait) };
}

function resume(run: RunState, { limits, model }: EventOf<"run.resumed">): Patch {
  return {
    standing: STANDING.queued,
    task: model ? { ...run.task, model, routes: {} } : run.task,
    limits,
    // The person may have corrected the project's commands, so it is set up afresh. A merge that has begun is past that.
    setup: run.stop?.reason === "environment" && !run.landing ? null : run.setup,
    work: FRESH_START,
    recovery: { resumedSinceSetup: true, unfitWorkers: [] },
  };
}

function enterPhase({ phase: from, gate, work }: RunState, phase: Phase): Patch {
  switch (phase) {
    case "plan":
      return { review: { approval: null }, work: from === "verify" ? { replanned: true } : {} };
    case "edit": {
      const returnsWeakenings = from === "verify" && presentResult(gate)?.verdict.passed;
      return { review: { approval: null }, work: returnsWeakenings ? { weakeningsReturned: true } : {} };
    }
    case "verify":
      return { gate: outdated(gate) };
    case "retrieve":
      return {};
    case "commit":
      // Straight from `edit`, the agent has only answered, which is no attempt.
      return from === "edit" ? { work: { attempts: work.attempts - 1 } } : {};
  }
}

function answer(run: RunState, event: EventOf<"checkpoint.answered">, actor: Actor): Patch {
  const { checkpoint, change, packages, gate, work } = run;
  const { decision, note, message, scripts = [], comments = [] } = event;
  const approved = decision === "approve";
  switch (checkpoint?.kind) {
    case "command":
      return { work: { allowedCall: approved ? checkpoint.callId : null } };
    case "dependency": {
      // Consent to a script is for the version that was shown: a package that changes again needs it anew.
      const untouched = packages.allowedScripts.filter(
        (name) => !checkpoint.packages.some((other) => other.name === name),
      );
      const allowedScripts = approved ? [...untouched, ...scripts] : packages.allowedScripts;
      return { packages: { answered: { subject: checkpoint, approved, note }, allowedScripts } };
    }
    case "merge": {
      const { files } = change;
      const weakenings = gate.kind === "judged" ? weakeningKeys(gate.result.verdict) : [];
      const approval = approved ? { files, weakenings, waived: actor !== "person", by: event.person } : null;
      const then = { base: change.base, attempts: work.attempts, settled: change.settled.length, isReplaced: false };
      const review = {
        byPerson: true,
        answered: files,
        approval,
        lastApproval: approval && { ...approval, ...then },
        withdrawn: null,
        readings: actor === "person" ? afterAnswering(run, event.person) : run.review.readings,
        ...(decision === "revise" && !run.agent && { feedback: { note, comments } }),
      };
      if (!message || message === checkpoint.message) return { review };
      const settled = change.settled.map((conflict) => ({ ...conflict, inOwnMessage: true as const }));
      return { review: { ...review, ownMessage: message }, change: { settled } };
    }
    default:
      return {};
  }
}

/** The person has the files in hand now, so neither `yes` nor the agent gets a say before they do. */
function replace({ gate, review }: RunState, { by, person, summary }: EventOf<"change.replaced">): Patch {
  const conflicts = openConflicts(gate).map((conflict) => ({ ...conflict, answer: "edit" as const }));
  return {
    standing: STANDING.queued,
    landing: null,
    gate: outdated(gate, conflicts),
    change: { summary, subject: null, handEdited: true },
    packages: { answered: null },
    work: { ...FRESH_START, allowedCall: null, weakeningsReturned: true },
    review: {
      byPerson: true,
      approval: null,
      coAuthors: by === "hand_back" && person ? [...review.coAuthors, person] : review.coAuthors,
      lastApproval: review.lastApproval && { ...review.lastApproval, isReplaced: true },
    },
  };
}

function rebase(run: RunState, { base, files, conflicts }: Current<"change.rebased">): Patch {
  const { gate, packages, review, work } = run;
  // Only a clean rebase of approved files is approved still. A branch that a person hands back may hold anything.
  const staysInstalled = packages.installedFiles.length > 0 && review.approval && conflicts.length === 0;
  return {
    setup: null,
    landing: null,
    gate: afterRebase(gate, conflicts),
    change: { base, files },
    review: { readings: afterConflicts(run, conflicts) },
    packages: { installedFiles: staysInstalled ? files : [] },
    work: { results: work.results.map((result) => ({ ...result, files: null })) },
  };
}

function passTime(
  { time, status, updatedAt, recovery: { wait }, work }: RunState,
  { at, event }: LoggedEvent,
): RunState["time"] {
  const elapsed = Math.max(0, at - updatedAt);
  if (status === "waiting_approval" || status === "blocked") return { ...time, waiting: time.waiting + elapsed };
  // Before a start, the run was in the queue or its worker was dead.
  if (status !== "working" || ["run.started", "run.requeued", "machine.slept"].includes(event.type)) return time;
  // Time behind other runs is like time in the queue: it must not use up this run's limit.
  if (wait?.for && wait.for !== "provider") return time;
  const onModel =
    work.underWay === "request" ||
    ["model.replied", "model.failed", "summary.written", "summary.failed"].includes(event.type) ||
    (event.type === "conversation.compacted" && event.summarized !== undefined);
  return {
    ...time,
    working: time.working + elapsed,
    model: time.model + (onModel ? elapsed : 0),
    checks: time.checks + (onModel ? 0 : elapsed),
  };
}
