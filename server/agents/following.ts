import { withAttachments } from "../core/model/attachment";
import { describeLanded } from "../core/model/landing-branch";
import { kindOf } from "../core/run/answering";
import { withoutPending } from "../core/run/builtin/conversation";
import type { EventOf } from "../core/run/events";
import { latestResult } from "../core/run/gate-state";
import { waitsOnPull } from "../core/run/pull/concerns";
import { builtinOf, type RunState } from "../core/run/state";
import { undoneBy } from "../core/run/undoing";
import { describePullStanding } from "../core/views/status";
import { listChecks } from "./sections";

// A follow-up, or a question about a run, goes on from a copy of that run's conversation.

export function carriedOver(earlier: RunState): NonNullable<EventOf<"conversation.opened">["earlier"]> {
  const open = builtinOf(earlier)?.conversation;
  const conversation = open && withoutPending(open);
  const { task, attachments, work, change } = earlier;
  const lines = [
    `An earlier ${kindOf(earlier)}: ${withAttachments(task.goal, attachments)}`,
    ...work.notes,
    work.answer ? `The answer: ${work.answer}` : change.summary && `Its account of the change: ${change.summary}`,
  ];
  return {
    messages: conversation ? [...conversation.messages, ...conversation.inbox] : [],
    binding: conversation?.binding ?? null,
    background: [earlier.agent?.background, lines.filter(Boolean).join("\n")].filter(Boolean).join("\n\n"),
  };
}

function outcomeOf(run: RunState): string {
  const { status, landed, stop, checkpoint } = run;
  // The stop's own message would name checks in the forge's words.
  if (run.pull && waitsOnPull(run))
    return `${describePullStanding(run.pull)}${undoneBy(run) ? ", and has since been reverted" : ""}.`;
  if (landed)
    return `${describeLanded(landed, landed.delivered)}${undoneBy(run) ? ", and has since been reverted" : ""}.`;
  if (checkpoint) return `It waits for a person at its ${checkpoint.kind} checkpoint.`;
  return status === "done" ? "It ended with its answer." : `It is ${status}. ${stop?.message ?? ""}`.trim();
}

/**
 * What has become of the earlier run, and what the files now hold. `diff` is that run's change, and
 * `remembers` says that the conversation in which it was made has been carried over.
 */
export function describeSince(
  earlier: RunState,
  { isQuestion, diff, remembers }: { isQuestion: boolean; diff: string; remembers: boolean },
): string {
  const lead = `That run is behind you. ${outcomeOf(earlier)}`;
  if (isQuestion) {
    const verdict = latestResult(earlier.gate)?.verdict;
    return `${lead} The files are as it left them.${verdict ? ` Its latest checks:\n${listChecks(verdict)}` : ""}`;
  }
  const start = "This is a new task, which starts from the target branch as it is now.";
  if (!diff) return `${lead} ${start}`;
  if (earlier.landed && !undoneBy(earlier) && (earlier.pull?.state ?? "merged") === "merged")
    return `${lead} ${start}${remembers ? "" : ` This was its change:\n${diff}`}`;
  return `${lead} ${start} None of that run's edits are in the files. They were:\n${diff}`;
}
