import { count, firstLine } from "@/server/core/base/text";
import type { TimelineEntry } from "@/server/core/views/timeline";

export interface Step extends TimelineEntry {
  /** Null where the time before it was spent on something else. */
  durationMs: number | null;
  /** How often in a row a request failed in the same way. */
  times: number;
}

/** Steps that only look at the repository fold into one line. */
export type Line = [Step, ...Step[]];

export interface Section {
  /** 0 for all that comes before the first. */
  attempt: number;
  lines: Line[];
}

const TIMED = [
  "model.replied",
  "tool.finished",
  "gate.finished",
  "install.finished",
  "workspace.prepared",
  "tool.stopped",
  "turn.taken",
];

/** What people do meanwhile neither begins nor ends a step. */
const MEANWHILE = [
  "note.sent",
  "question.asked",
  "attempt.granted",
  "files.viewed",
  "branch.created",
  "pull.seen",
  "pull.lost",
];

function durationOf(entries: readonly TimelineEntry[], index: number): number | null {
  const entry = entries[index];
  if (!entry || !TIMED.includes(entry.type)) return null;
  if (entry.tookMs !== undefined) return entry.tookMs;
  let start: TimelineEntry | undefined;
  for (let back = 1; ; back++) {
    const before = entries[index - back];
    // With only the failures of earlier steps at hand, there are gaps.
    if (before?.seq !== entry.seq - back) break;
    if (MEANWHILE.includes(before.type)) continue;
    if (entry.type !== "turn.taken") return entry.at - before.at;
    // A wait is recorded again whenever the line moves.
    if (before.type !== "turn.awaited") break;
    start = before;
  }
  return start ? entry.at - start.at : null;
}

const isRead = ({ action, failed }: TimelineEntry): boolean => action === "read" && !failed;

/** A reply with no words is only its tool calls, which have lines of their own. */
const isShown = ({ type, title, said, thought, failed }: TimelineEntry): boolean =>
  type === "model.replied" ? Boolean(said || thought || failed) : title !== "";

/** An edit's line, or the formatter's, with how its file now stands. Null if `next` says anything else. */
function withCounts(step: Step, next: Step): Step | null {
  // An outside agent's files are counted a moment after its call, when it may have sent its next request.
  const isNext = next.seq === step.seq + 1 || (step.tool === "edit" && !step.failed);
  if (next.type !== "files.changed" || !isNext) return null;
  if (step.type === "files.formatted" && !step.failed) return { ...step, title: "Formatted", target: next.title };
  const isItsFile = next.title.startsWith(`${step.target} +`) && !next.title.includes(", ");
  return isItsFile ? { ...step, target: next.title } : null;
}

/** One line for a failed request and what only repeats it: the same failure again, or the stop that quotes it. */
function withRepeat(step: Step, next: Step): Step | null {
  if (!["model.failed", "agent.served"].includes(step.type) || !next.title.includes(firstLine(step.title, 300)))
    return null;
  if (next.type === step.type) return { ...next, times: step.times + 1 };
  return next.type === "run.blocked" ? { ...step, title: next.title } : null;
}

/** One message for words that the log holds twice: as a call and its outcome, or as given and as passed to the agent. */
function withWords(step: Step, next: Step): Step | null {
  // An outside agent's question is logged once its turn has ended.
  const isItsQuestion = step.tool === "ask_human" && next.type === "run.blocked";
  if (next.at !== step.at && !isItsQuestion) return null;
  if (step.type === "tool.finished" && !step.failed && next.said?.by === "agent") return { ...next, seq: step.seq };
  // The line opens what the agent was told.
  if (step.type === "pull.handed" && next.type === "note.added") return { ...step, seq: next.seq };
  const isPassedOn = next.type === "note.added" && ["checkpoint.answered", "done.changed"].includes(step.type);
  return isPassedOn ? { ...step, attachments: next.attachments ?? step.attachments } : null;
}

/** Some events mean something else on a pull request: what would end the run ends a round, and vouching commits nothing. */
export function onPull(entry: TimelineEntry, vouches: boolean): TimelineEntry {
  if (vouches)
    return entry.type === "phase.entered" && entry.target === "commit" ? { ...entry, target: "vouch" } : entry;
  if (entry.type !== "run.cancelled" && entry.type !== "run.failed") return entry;
  return { ...entry, title: `The round was given up. ${entry.title.replace(/^Failed: /, "")}` };
}

export function describeReads(line: Line): string {
  const [{ title, target }] = line;
  if (line.every((step) => step.title === title && step.target === target)) {
    return `${[title, target].filter(Boolean).join(" ")}, ${line.length} times`;
  }
  const onlyFiles = line.every(({ tool }) => tool === "read_file" || tool === "read");
  return onlyFiles
    ? `Read ${count(new Set(line.map(({ target }) => target)).size, "file")}`
    : `Read and searched, in ${line.length} steps`;
}

export function sectionsOf(
  entries: readonly TimelineEntry[],
  attemptStarts: readonly number[],
  errorsOnly: boolean,
): Section[] {
  const sections: Section[] = [];
  for (const [index, entry] of entries.entries()) {
    if (!isShown(entry) || (errorsOnly && !entry.failed)) continue;
    const step = { ...entry, times: 1, durationMs: durationOf(entries, index) };
    const attempt = attemptStarts.filter((start) => start <= entry.seq).length;
    if (sections.at(-1)?.attempt !== attempt) sections.push({ attempt, lines: [] });
    const lines = sections.at(-1)?.lines ?? [];
    const last = lines.at(-1);
    const joined = last && (withCounts(last[0], step) ?? withRepeat(last[0], step) ?? withWords(last[0], step));
    if (joined) last[0] = joined;
    else if (last && isRead(last[0]) && isRead(step)) last.push(step);
    else lines.push([step]);
  }
  return sections;
}
