import { listSome } from "../../base/text";
import { spend } from "../../model/spending";
import { isStillGreen, mayAnswer, withQuestion } from "../answering";
import type { EventOf } from "../events";
import { NO_REPETITION, withReply } from "../loops";
import type { Patch } from "../patch";
import type { AcpRun } from "../state";
import { afterFailure } from "../under-way";
import type { CurrentEvent } from "../upcast";

const FRESH_COUNTERS = { modelFailures: [], repetition: NO_REPETITION };

/** What an event means to an outside agent. It sees every event of its run. */
export function evolveAcp(run: AcpRun, event: CurrentEvent): Patch {
  const { agent, task, checkpoint } = run;
  const told = (text: string): Patch => ({ agent: { news: [...agent.news, text] } });
  switch (event.type) {
    case "run.resumed":
    case "checks.changed":
      return { agent: FRESH_COUNTERS };
    case "pull.handed":
      // Its saved conversation went with the run's `/tmp`.
      return { agent: { ...FRESH_COUNTERS, sessionId: null } };
    case "note.sent":
      return { agent: { repetition: NO_REPETITION } };
    case "run.started":
      return { agent: { calls: [] } };
    case "change.replaced":
      return { agent: { ...FRESH_COUNTERS, account: "doubtful", isInTurn: false }, work: { answer: null } };
    case "phase.entered": {
      // An agent that has stopped getting anywhere does better without what led it there.
      const sessionId = run.phase === "verify" && event.phase === "plan" ? null : agent.sessionId;
      return { agent: { sessionId, briefed: false, concluded: false, hasPlanned: false, repetition: NO_REPETITION } };
    }
    case "question.asked":
      return withQuestion(run, event);
    case "agent.prompted":
      return beginTurn(run, event);
    case "agent.served":
      return count(run, event);
    case "agent.stopped":
      return endTurn(run, event);
    case "tool.started": {
      const { callId, name = "", target = "" } = event;
      return { agent: { calls: [...agent.calls, { callId, name, target }] } };
    }
    case "approval.used":
      return { work: { allowedCall: null } };
    case "tool.stopped":
    case "tool.finished": {
      const calls = agent.calls.filter(({ callId }) => callId !== event.callId);
      if (event.type === "tool.stopped") return { agent: { calls } };
      // An agent may report too little of its calls to tell them apart, so their results count too.
      const call = { name: event.name, input: `${event.target} ${event.input ?? ""} ${event.output}` };
      return { agent: { calls, repetition: withReply(agent.repetition, [call]) } };
    }
    case "loop.noticed":
      return { agent: { news: [...agent.news, event.hint], repetition: { ...agent.repetition, sinceHint: 0 } } };
    case "plan.submitted": {
      const done = (task.doneBy === "agent" && event.done) || task.done;
      return {
        agent: { hasPlanned: true, concluded: run.phase === "plan" },
        work: { plan: event.plan },
        task: { ...task, done },
      };
    }
    case "checkpoint.answered":
      if (checkpoint?.kind === "dependency")
        return told("Your turn was ended to ask a person about packages. No install command of your own ever runs.");
      return checkpoint?.kind === "command" && event.decision === "approve"
        ? told(`A person allows this command, once. Run it exactly so:\n${checkpoint.command}`)
        : {};
    case "files.formatted":
      return event.paths.length > 0 ? told(`The formatter has rewritten ${listSome(event.paths, 20)}.`) : {};
    case "change.rebased":
      return told(
        `${event.moved ?? task.target} has moved, and your change is now on its new tip. Files may have changed.`,
      );
    default:
      return {};
  }
}

function beginTurn({ agent, work, phase }: AcpRun, event: EventOf<"agent.prompted">): Patch {
  return {
    agent: {
      sessionId: event.sessionId,
      model: event.model,
      background: event.background ?? agent.background,
      briefed: true,
      concluded: false,
      isInTurn: true,
      told: { notes: work.notes.length, images: work.images.length },
      unanswered: { text: event.text, images: event.images },
      news: [],
      untoldQuestions: [],
    },
    work: { attempts: work.attempts + Number(phase === "edit" && !agent.briefed), unheard: false, answer: null },
    change: { handEdited: false },
  };
}

function count({ agent, work, phase }: AcpRun, { usage, cost, failure, aside }: EventOf<"agent.served">): Patch {
  const modelFailures = aside ? agent.modelFailures : failure ? [...agent.modelFailures, failure] : [];
  if (failure && !usage) {
    // Too many failures in a row stop the run. Asides are not among those, so the limit on steps must.
    return { agent: { modelFailures }, work: { ...afterFailure(work, failure), steps: work.steps + Number(aside) } };
  }
  const route = phase === "plan" ? "plan" : work.results.length > 0 ? "fix" : "generate";
  const spent = spend(work.spending, { route, model: agent.model ?? "", usage, cost });
  // A request that broke off reports only what it had come to.
  const complete = spent.complete && !failure?.partial;
  const spending = { ...spent, complete, last: aside ? work.spending.last : spent.last };
  const unanswered = aside || failure ? agent.unanswered : null;
  return { agent: { modelFailures, unanswered }, work: { spending, steps: work.steps + 1 } };
}

function endTurn(run: AcpRun, { words, lost }: EventOf<"agent.stopped">): Patch {
  const { agent, work, phase } = run;
  const stopped = { isInTurn: false, calls: [], sessionId: lost ? null : agent.sessionId };
  if (words === null) return { agent: stopped };
  const concluded = { ...stopped, concluded: true };
  if (phase === "plan")
    return {
      agent: concluded,
      work: { plan: agent.hasPlanned ? work.plan : { summary: words, files: [], steps: [] } },
    };
  if (words && (isStillGreen(run) || mayAnswer(run))) return { agent: concluded, work: { answer: words } };
  // Its last words are written to a person, so they stand in for the commit message only if none can be had.
  return {
    agent: { ...concluded, account: "doubtful" },
    change: { summary: words, subject: null },
    work: { remark: "" },
  };
}
