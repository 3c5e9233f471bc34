import { applyDelta, contentKey } from "../model/change";
import { checkpointId } from "../model/checkpoint";
import { isDependencyFile } from "../model/dependency-files";
import { evolveAgent } from "./builtin/evolve";
import { FRESH_AGENT_COUNTERS } from "./builtin/state";
import type { Actor, EventOf, LoggedEvent, RunEvent } from "./events";
import { gainExperience } from "./experience";
import { latestResult, openConflicts, outdated, presentResult } from "./gate-state";
import { weakeningKeys } from "./merge-policy";
import { madeProgress } from "./progress";
import { afterChoice, afterEdit, afterRebase } from "./settling";
import { initialState, type RunState } from "./state";

export function fold(log: readonly LoggedEvent[]): RunState {
  const [first, ...rest] = log;
  if (first?.event.type !== "run.created") throw new Error("A run's log must begin with run.created.");
  return rest.reduce(evolve, initialState({ ...first, event: first.event }));
}

/** These can come before each try at a step that crashes. Any other event shows that the step was got past. */
const NO_HEADWAY: RunEvent["type"][] = [
  ...(["run.started", "run.interrupted", "run.requeued", "machine.slept"] as const),
  ...(["model.requested", "tool.started", "install.started", "files.formatted", "gate.started"] as const),
  ...(["note.sent", "files.viewed", "branch.created", "turn.awaited", "turn.taken"] as const),
];

const FRESH_COUNTERS = { failures: [], replanned: false, ...FRESH_AGENT_COUNTERS };

export function evolve(run: RunState, logged: LoggedEvent): RunState {
  const { person } = logged.event;
  return {
    ...run,
    seq: logged.seq,
    updatedAt: logged.at,
    time: passTime(run, logged),
    crashes: NO_HEADWAY.includes(logged.event.type) ? run.crashes : 0,
    // `yes` is its author's approval of their own task, and not of what someone else has steered it to.
    reviewed: run.reviewed || (person !== undefined && person.email !== run.author?.email),
    experience: gainExperience(run, logged),
    ...changes(run, logged),
  };
}

function changes(run: RunState, { event, seq, actor }: LoggedEvent): Partial<RunState> {
  switch (event.type) {
    case "run.created":
      throw new Error(`Run ${run.id} was created twice.`);
    case "run.started":
      return {
        status: "working",
        worker: { ...event, seq },
        crashes: run.crashes + Number(run.status === "working" && !run.awaitsTurn),
        awaitsTurn: false,
      };
    case "turn.awaited":
    case "turn.taken":
      return { awaitsTurn: event.type === "turn.awaited" };
    case "run.interrupted":
      return { status: "queued" };
    case "run.requeued":
      return requeue(run, event);
    case "run.blocked":
      return {
        status: "blocked",
        stop: { reason: event.reason, message: event.message },
        mayHaveLanded: event.mayHaveLanded === true,
      };
    case "run.resumed":
      return resume(run, event);
    case "run.failed":
      return { status: "failed", checkpoint: null, stop: { reason: event.reason, message: event.message } };
    case "run.cancelled":
      return { status: "cancelled", checkpoint: null, stop: null };
    case "phase.entered":
      return enterPhase(run, event);
    case "note.added":
      return addNote(run, event.text);
    case "note.sent": {
      const lead = event.question ? `You asked: ${event.question}\nA person answered` : "A person says";
      return { ...addNote(run, `${lead}: ${event.text}`), unheard: true };
    }

    case "workspace.prepared":
      return { base: event.base, setup: event, resumedSinceSetup: false };
    case "files.changed": {
      const files = applyDelta(run.files, event);
      // Going back to the base's packages needs nobody's approval.
      const installedFiles = files.some(({ path }) => isDependencyFile(path)) ? run.installedFiles : [];
      return { files, installedFiles, gate: afterEdit(run.gate, run.files, files), checkedAgain: null };
    }

    case "machine.slept":
    case "install.started":
    case "files.formatted":
    case "merge.interrupted":
      return {};
    case "gate.started": {
      // Older logs go on to the gate with no word of how their conflicts, which have no `own`, were settled.
      const conflicts = openConflicts(run.gate).filter(({ own }) => own);
      return { gate: outdated(run.gate, conflicts) };
    }
    case "checks.changed":
      return {
        ...FRESH_COUNTERS,
        status: run.checkpoint ? "queued" : run.status,
        checkpoint: null,
        setup: null,
        landing: null,
        gate: outdated(run.gate),
        checkedAgain: latestResult(run.gate) && event.why,
      };
    case "install.finished":
      return { install: null, installedFiles: event.outcome === "installed" ? run.files : run.installedFiles };
    case "gate.finished": {
      if (run.gate.kind === "conflicted") return {};
      const failures = event.failure ? [...run.failures, event.failure] : [];
      const replanned = run.replanned && !madeProgress(failures);
      return { gate: { kind: "judged", result: event }, failures, replanned, results: withResult(run, event) };
    }

    case "checkpoint.opened":
      return { status: "waiting_approval", checkpoint: { ...event.subject, id: checkpointId(run.id, seq) } };
    case "checkpoint.answered":
      return { status: "queued", checkpoint: null, ...answer(run, event, actor) };
    case "files.viewed": {
      const paths = new Set(event.paths);
      const keys = new Set(run.files.filter(({ path }) => paths.has(path)).map(contentKey));
      return { viewed: [...run.viewed.filter((key) => !keys.has(key)), ...(event.viewed ? keys : [])] };
    }
    case "branch.created":
      return { branch: event.branch, reviewed: true };
    case "change.replaced":
      return {
        ...FRESH_COUNTERS,
        status: "queued",
        stop: null,
        checkpoint: null,
        install: null,
        allowedCall: null,
        approval: null,
        landing: null,
        summary: event.summary,
        handEdited: true,
        gate: outdated(
          run.gate,
          openConflicts(run.gate).map((conflict) => ({ ...conflict, answer: "edit" })),
        ),
        coAuthors: event.by === "hand_back" && event.person ? [...run.coAuthors, event.person] : run.coAuthors,
        // The person has the files in hand now, so neither `yes` nor the agent gets a say before they do.
        reviewed: true,
        weakeningsReturned: true,
        lastReviewed: run.checkpoint?.kind === "merge" ? run.files : run.lastReviewed,
      };

    case "change.rebased":
      return {
        base: event.base,
        setup: null,
        files: event.files,
        // Only a clean rebase of approved files is approved still. A branch that a person hands back may hold anything.
        installedFiles:
          run.installedFiles.length > 0 && run.approval && event.conflicts.length === 0 ? event.files : [],
        results: run.results.map((result) => ({ ...result, files: null })),
        gate: afterRebase(run.gate, event),
        landing: null,
      };
    case "conflict.answered":
      return { gate: afterChoice(run.gate, event) };
    case "conflicts.settled": {
      const conflicts = openConflicts(run.gate);
      const settled = conflicts.filter((_, index) => event.indexes.includes(index));
      const left = conflicts.filter((conflict) => !settled.includes(conflict));
      return { gate: outdated(run.gate, left), settled: [...run.settled, ...settled] };
    }
    case "delivery.changed":
      return { delivery: { extend: event.extend, remote: event.remote }, landing: null };
    case "merge.started":
      return { landing: event };
    case "merge.finished": {
      const { commit, branch, delivered = null, takenAlong = false } = event;
      return { status: "done", landing: null, merged: { commit, branch }, delivered, takenAlong };
    }
    default:
      return evolveAgent(run, event);
  }
}

function addNote({ notes, conversation }: RunState, text: string): Partial<RunState> {
  return {
    notes: [...notes, text],
    conversation: conversation && { ...conversation, inbox: [...conversation.inbox, text] },
  };
}

/** Later verdicts within an attempt are about what a rebase or a person made of it, and not about the agent's work. */
function withResult(
  { results, attempts, files, summary, handEdited }: RunState,
  { verdict }: EventOf<"gate.finished">,
): RunState["results"] {
  if (handEdited || results.at(-1)?.attempt === attempts) return results;
  const { passed, typeErrors, tests } = verdict;
  const counts = { typeErrors: typeErrors.introduced.length, failedTests: tests.failed.length };
  return [...results, { attempt: attempts, passed, ...counts, summary, files }];
}

function requeue(run: RunState, { reason }: EventOf<"run.requeued">): Partial<RunState> {
  const { crashes, unfitWorkers, worker, awaitsTurn } = run;
  if (reason === "unfit")
    return { status: "queued", unfitWorkers: [...new Set([...unfitWorkers, worker?.workerId ?? ""])] };
  return { status: "queued", crashes: crashes + Number(reason !== "not_landing" && !awaitsTurn) };
}

function resume(run: RunState, { limits, model }: EventOf<"run.resumed">): Partial<RunState> {
  // The person may have corrected the project's commands, so it is set up afresh. A merge that has begun is past that.
  const setup = run.stop?.reason === "environment" && !run.landing ? null : run.setup;
  const task = model ? { ...run.task, model, routes: {} } : run.task;
  return {
    status: "queued",
    stop: null,
    task,
    limits,
    setup,
    mayHaveLanded: false,
    resumedSinceSetup: true,
    unfitWorkers: [],
    ...FRESH_COUNTERS,
  };
}

function enterPhase(run: RunState, { phase, reason }: EventOf<"phase.entered">): Partial<RunState> {
  const entered = { phase, phaseReason: reason, conversation: null };
  switch (phase) {
    case "plan":
      return { ...entered, approval: null, replanned: run.phase === "verify" || run.replanned };
    case "retrieve":
      return { ...entered, workingSet: null };
    case "edit": {
      const returnsWeakenings = run.phase === "verify" && presentResult(run.gate)?.verdict.passed === true;
      return { ...entered, approval: null, weakeningsReturned: run.weakeningsReturned || returnsWeakenings };
    }
    case "verify":
      return { ...entered, gate: outdated(run.gate), workingSet: null };
    case "commit":
      return entered;
  }
}

function answer(run: RunState, event: EventOf<"checkpoint.answered">, actor: Actor): Partial<RunState> {
  const { decision, note, message, scripts = [] } = event;
  const { checkpoint } = run;
  const approved = decision === "approve";
  switch (checkpoint?.kind) {
    case "command":
      return { allowedCall: approved ? checkpoint.callId : null };
    case "dependency": {
      // A tick is for the version that was shown: a package that changes again needs a new one.
      const untouched = run.allowedScripts.filter((name) => !checkpoint.packages.some((other) => other.name === name));
      const allowedScripts = approved ? [...untouched, ...scripts] : run.allowedScripts;
      return { install: { subject: checkpoint, approved, note }, allowedScripts };
    }
    case "merge": {
      const weakenings = run.gate.kind === "judged" ? weakeningKeys(run.gate.result.verdict) : [];
      const approval = approved ? { files: run.files, weakenings, waived: actor !== "person", by: event.person } : null;
      const answered = { reviewed: true, lastReviewed: run.files, approval };
      if (!message || message === checkpoint.message) return answered;
      const settled = run.settled.map((conflict) => ({ ...conflict, inOwnMessage: true as const }));
      return { ...answered, ownMessage: message, settled };
    }
    default:
      return {};
  }
}

function passTime({ time, status, updatedAt }: RunState, { at, event }: LoggedEvent): RunState["time"] {
  const elapsed = Math.max(0, at - updatedAt);
  if (status === "waiting_approval" || status === "blocked") return { ...time, waiting: time.waiting + elapsed };
  // Before a start, the run was in the queue or its worker was dead.
  if (status !== "working" || ["run.started", "run.requeued", "machine.slept"].includes(event.type)) return time;
  const onModel = ["model.replied", "model.failed", "summary.written", "summary.failed"].includes(event.type);
  return {
    ...time,
    working: time.working + elapsed,
    model: time.model + (onModel ? elapsed : 0),
    checks: time.checks + (onModel ? 0 : elapsed),
  };
}
