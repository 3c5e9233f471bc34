import { refuse, UserFacingError } from "../../base/errors";
import { firstLine, keepEnds } from "../../base/text";
import type { Attachment } from "../../model/attachment";
import type { Remark } from "../../model/forge";
import { ABOUT_QUOTES, quoted } from "../../model/quoting";
import { grantAttempt } from "../budget";
import type { RunEvent } from "../events";
import type { RunState } from "../state";
import { concernsOf, leaveConcerns, waitsOnPull, type Concern } from "./concerns";
import { failingPart } from "./failing-part";

/** Characters. No compaction drops a note, so all logs share this, and so do all remarks. */
const MOST_OF_LOGS = 12_000;
const MOST_OF_REMARKS = 40_000;

export interface HandOver {
  /** The keys of the concerns. Left out, they are the new ones that are trusted. */
  keys?: readonly string[];
  /** Those that a person saw and did not choose. */
  left?: readonly string[];
  /** A person's own words. */
  note?: string;
  attachments?: Attachment[];
}

export function whyNoHandOver(run: RunState): string | null {
  const { id, pull, agent } = run;
  if (!pull) return `Run ${id} has no pull request.`;
  if (pull.state !== "open") return `Pull request #${pull.number} is ${pull.state}: follow the run up with a new task.`;
  if (!agent) return `Run ${id} has no agent: push to the pull request yourself, and then review it by its URL.`;
  return waitsOnPull(run) ? null : `Run ${id} is at work on an answer already.`;
}

export function chosenConcerns(run: RunState, { keys }: HandOver): Concern[] {
  const concerns = concernsOf(run);
  if (keys?.some((key) => !concerns.some((concern) => concern.key === key)))
    refuse("The pull request has changed since you looked at it: choose again.");
  return concerns.filter(({ key, isNew, isTrusted }) => keys?.includes(key) ?? (isNew && isTrusted));
}

/** Begins a round. `logs` are those of the failed checks, by id. */
export function handOver(run: RunState, asked: HandOver, logs: ReadonlyMap<string, string | null>): RunEvent[] {
  const why = whyNoHandOver(run);
  if (why) refuse(why);
  const concerns = chosenConcerns(run, asked);
  const { note = "", attachments, left = [] } = asked;
  if (concerns.length === 0 && !note && !attachments) {
    throw new UserFacingError(
      "usage",
      "There is nothing to hand over: write a note, or choose on the run's page. A comment by someone without write access goes only if it is chosen.",
    );
  }
  const remarks = concerns.flatMap((concern) => (concern.kind === "remark" ? concern.remark : []));
  return [
    ...leaveConcerns(run, left),
    {
      type: "pull.handed",
      keys: concerns.map(({ key }) => key),
      remarks: remarks.map(({ id }) => id),
      mergesTarget: concerns.some(({ kind }) => kind === "conflict"),
    },
    { type: "note.added", text: requestOf(run, concerns, remarks, logs) },
    ...(note || attachments ? [{ type: "note.sent", text: note, attachments } as const] : []),
    ...grantAttempt(run),
  ];
}

function requestOf(
  { pull }: RunState,
  concerns: readonly Concern[],
  remarks: readonly Remark[],
  logs: ReadonlyMap<string, string | null>,
): string {
  const checks = concerns.flatMap((concern) => (concern.kind === "check" ? concern.check : []));
  const failures = checks.map(({ id, name, summary }) => {
    const log = logs.get(id);
    const said = quoted([name, keepEnds(summary, 1000)].filter(Boolean).join("\n"));
    const part = log ? `From its log:\n${quoted(failingPart(log, MOST_OF_LOGS / checks.length))}` : null;
    return `A check failed there:\n${said}\n${part ?? "The forge gives no log of it, so try to bring the failure about here."}`;
  });
  return [
    `Your change is now pull request #${pull?.number}, and that needs more work.`,
    pull?.wasDropped && "Your last answer was given up. Its edits are gone, and none of its replies was posted.",
    checks.length + remarks.length > 0 && ABOUT_QUOTES,
    ...failures,
    ...remarks.map((remark, at) => describeRemark(remark, at + 1, MOST_OF_REMARKS / remarks.length)),
    remarks.length > 0 &&
      "Do what a comment asks if it serves the task. Answer each one with reply_to_comment: say what you changed, or why you didn't.",
    "What you change from here on becomes one more commit there. So when you finish, describe that commit, and not what the pull request has already.",
  ]
    .filter(Boolean)
    .join("\n\n");
}

function describeRemark({ author, mayWrite, verdict, place, text }: Remark, number: number, most: number): string {
  const who = `${JSON.stringify(firstLine(author))}${mayWrite ? "" : ", who has no write access"}`;
  const side = place?.side === "old" ? " (a line that you removed)" : "";
  const where = place ? `, at ${JSON.stringify(place.path + (place.line ? `:${place.line}` : ""))}${side}` : "";
  return [
    `Comment ${number}, by ${who}${where}${verdict === "changes_requested" ? ", in a review that requests changes" : ""}:`,
    text.trim() ? quoted(keepEnds(text, most)) : "(It has no words of its own.)",
    ...(place?.quote.trim() ? ["The line, as it was then:", quoted(firstLine(place.quote, 500))] : []),
  ].join("\n");
}
