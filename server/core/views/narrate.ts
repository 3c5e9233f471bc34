import { count, firstLine, listSome } from "../base/text";
import type { Subject } from "../model/checkpoint";
import { evidenceOf } from "../model/evidence";
import { describeLanded, describeLanding } from "../model/landing-branch";
import { describeDependencyChanges } from "../model/packages";
import { describeDone } from "../model/task";
import type { RunEvent } from "../run/events";
import type { Undo } from "../run/state";

export function describeSubject(subject: Subject): string {
  switch (subject.kind) {
    case "sandbox":
      return "Run this project's code without a sandbox?";
    case "plan":
      return "Go ahead with this plan?";
    case "command":
      return subject.tool ? `Call the MCP tool ${firstLine(subject.tool)}?` : `Run ${firstLine(subject.command)}?`;
    case "dependency":
      return `Change the dependencies: ${listSome(describeDependencyChanges(subject), 3)}?`;
    case "merge":
      return `${describeLanding(subject.delivery?.branch ?? subject.target, subject.delivery)}?`;
  }
}

export function describeUndo({ runId, commit, branch }: Undo, isInEffect = true): string {
  const where = `as ${commit.slice(0, 7)} on ${branch}`;
  return isInEffect ? `Undone by run ${runId}, ${where}` : `Run ${runId} delivered an undo, ${where}`;
}

const ANSWERS = { approve: "Approved", revise: "Changes requested", reject: "Rejected" };
const INSTALLS = {
  installed: "Installed the packages",
  failed: "The install failed",
  declined: "Nothing was installed",
};

const REQUEUED = {
  worker_lost: "Its worker fell silent, so another takes over",
  outage: "The database was away, so the step is taken again",
  not_landing: null,
};

const PROMPTED = {
  new: "The agent is given the task",
  saved: "The agent goes on in its conversation",
  summary: "The agent goes on from a summary, in a new conversation",
};

const inOneLine = (text: string): string => firstLine(text.replace(/\s+/g, " "), 300);

/** An event in one line, or null for one that only keeps the books. */
export function narrate(event: RunEvent): string | null {
  const name = event.person && firstLine(event.person.name);
  const by = name ? ` by ${name}` : "";
  switch (event.type) {
    case "pictures.asked":
      return event.paths.length > 0
        ? `Pictures of ${firstLine(listSome(event.paths), 300)} were asked for${by}`
        : `New pictures were asked for${by}`;
    case "run.interrupted":
      return event.forDeletion ? "Paused while a deleted run's files were cleared out" : "Interrupted by a shutdown";
    case "run.requeued":
      return event.reason === "unfit"
        ? `A worker passed it on: ${inOneLine(event.message ?? "")}`
        : REQUEUED[event.reason];
    case "machine.slept":
      return `The machine slept for ${count(Math.ceil(event.ms / 60_000), "minute")}`;
    case "run.blocked":
      if (event.reason === "pull_request") return `Needs you. ${firstLine(event.message, 300)}`;
      return `Blocked (${event.reason}): ${firstLine(event.message, 300)}`;
    case "run.resumed":
      return `Resumed${by}`;
    case "attempt.granted":
      return "The run gets one more attempt, for what a person has asked";
    case "run.failed":
      if (event.reason === "revised") return "The review ends here. The work can be changed, and sent again";
      return `Failed: ${firstLine(event.message, 300)}`;
    case "run.cancelled":
      return event.replacedBy ? `Replaced by the newer review ${event.replacedBy}` : `Cancelled${by}`;
    case "phase.entered":
      return `${event.phase}: ${event.reason}`;
    case "note.added":
      return `Noted for the agent: ${inOneLine(event.text)}`;
    case "run.answered":
      return "Answered";
    case "question.asked":
      if (event.deleted) return "A question about this run was deleted";
      return `${name ?? "A person"} asked about this run: ${inOneLine(event.text)}`;
    case "note.sent":
      return `${name ?? "A person"} says: ${inOneLine(event.text)}`;
    case "branch.created":
      return `Taken over${by} as the branch ${event.branch}`;
    case "workspace.prepared":
      return `Base ${event.base.slice(0, 7)} is ready. ${event.baseline}`.trim();
    case "model.failed":
      return event.message;
    case "tool.finished":
      return [event.name, firstLine(event.target), event.error && `(${event.error})`].filter(Boolean).join(" ");
    case "tool.stopped":
      return [event.name, firstLine(event.target), "(stopped)"].filter(Boolean).join(" ");
    case "files.changed":
      return listSome([
        ...event.changed.map(({ path, added, removed }) => `${path} +${added} −${removed}`),
        ...event.restored.map((path) => `${path} unchanged again`),
      ]);
    case "files.formatted":
      return event.problem ? `The formatter failed: ${inOneLine(event.problem)}` : `Formatted ${listSome(event.paths)}`;
    case "install.finished":
      return INSTALLS[event.outcome];
    case "gate.finished": {
      const { passed, checks, findings } = event.verdict;
      const failed = checks.filter(({ outcome }) => outcome === "failed").map(({ name }) => name);
      if (!passed) return `The gate failed${failed.length > 0 ? ` on ${failed.join(", ")}` : ""}`;
      return findings.length > 0 ? `The gate passed, with ${count(findings.length, "finding")}` : "The gate passed";
    }
    case "evidence.measured": {
      const evidence = evidenceOf(event);
      if (!evidence) return "Which changed lines the tests run could not be measured";
      if (evidence.lines === 0) return null;
      return `The tests run ${evidence.lines - evidence.unrun.length} of ${count(evidence.lines, "changed line")} of code`;
    }
    case "checkpoint.opened":
      return `Asked: ${describeSubject(event.subject)}`;
    case "checkpoint.answered":
      return ANSWERS[event.decision] + by;
    case "change.rebased":
      return `${event.moved ? `Took in the new commits of ${event.moved}` : `Rebased onto ${event.base.slice(0, 7)}`}${event.conflicts.length > 0 ? `, with conflicts in ${listSome(event.conflicts)}` : ""}`;
    case "conflicts.settled":
      return `Settled ${count(event.indexes.length, "conflict")}`;
    case "checks.changed":
      return "The project's checks have changed";
    case "power.withdrawn":
      return inOneLine(event.why);
    case "merge.interrupted":
      return `The merge was cut short. It left ${listSome(event.paths)} changed in your checkout, until it lands`;
    case "delivery.changed":
      return `${name ?? "A person"} chose a new branch instead`;
    case "merge.finished":
      return describeLanded(event, event.delivered, event.takenAlong);
    case "pull.seen":
      return event.news || null;
    case "pull.lost":
      return `The pull request can't be followed. ${inOneLine(event.problem)}`;
    case "pull.settled":
      return event.keys.length > 0
        ? `${name ?? "A person"} left ${count(event.keys.length, "thing")} on the pull request unanswered`
        : null;
    case "pull.handed":
      return `The pull request was handed to the agent${by}`;
    case "undo.landed":
      return describeUndo(event, !event.delivered);
    case "undo.reverted":
      return `That undo, run ${event.runId}, no longer stands`;
    default:
      return narrateAgent(event);
  }
}

/** One line for what the harness did about the agent, or null. */
export function narrateAgent(event: RunEvent): string | null {
  switch (event.type) {
    case "conversation.compacted":
      return `Compacted the conversation${event.summarized ? " with the model's summary" : ""}, keeping ${count(event.kept, "result")} whole`;
    case "context.retrieved":
      return event.leftOut?.length ? `There was no room to show the agent all of ${listSome(event.leftOut)}` : null;
    case "rules.shown":
      return `Added the rules of ${listSome(event.folders)} to the conversation`;
    case "plan.submitted":
      return event.done ? `The agent proposes what counts as done. ${inOneLine(describeDone(event.done))}` : null;
    case "mcp.listed":
      return firstLine([`The agent has ${count(event.tools.length, "MCP tool")}.`, ...event.problems].join(" "), 900);
    case "agent.prompted":
      return (
        PROMPTED[event.conversation] +
        (event.unseen ? `. It takes no images, and so didn't see ${listSome(event.unseen)}` : "")
      );
    case "agent.served":
      return event.failure?.message ?? null;
    case "agent.planned": {
      const done = event.entries.filter(({ status }) => status === "completed");
      return `The agent's plan: ${done.length} of ${count(event.entries.length, "step")} done`;
    }
    case "loop.noticed":
      return `Told the agent: ${firstLine(event.hint, 300)}`;
    case "summary.written":
      return `${event.model} wrote the commit message`;
    case "summary.failed":
      return `The agent's own summary is kept. ${event.message}`;
    default:
      return null;
  }
}

/** Heads what the agent said in place of a change. On a pull request, that must not pass for a reply to be posted. */
export const answerHeading = (hasPull: boolean): string =>
  hasPull ? "The agent changed nothing, and says this to you alone" : "The agent replied, and changed nothing";
