import wrap from "wrap-ansi";
import { count, firstLine, listSome } from "../base/text";
import type { Identity } from "../model/commit";
import { concerns, givenUp } from "../model/conflict";
import { inConvention } from "../model/convention";
import { isUnchecked, isWeakening } from "../model/finding-kinds";
import { quotesIssue } from "../model/issue-goal";
import { commitOf } from "../model/source";
import type { Verdict } from "../model/verdict";
import type { RunState } from "./state";

/** A commit is found again by this trailer, even after a person has rebased it. */
export const RUN_TRAILER = "Holdpoint-Run";

const WIDTH = 72;
/** commitlint's usual limit. A model is asked to keep to WIDTH, and a few characters more are no reason to ask again. */
const LONGEST_SUBJECT = 100;

export function proposedMessage(run: RunState): string {
  const { files, settled } = run.change;
  const { target } = run.task;
  const unsaid = settled.filter(({ inOwnMessage }) => !inOwnMessage);
  const losses = [...new Set(unsaid.flatMap((conflict) => givenUp(conflict, files, target) ?? []))];
  const message =
    run.review.ownMessage ?? commitOf(run.source)?.message ?? composed(run, losses.length > 0 || run.pull !== null);
  const removed = run.review.ownMessage ? [] : takenOut(run);
  const corrections = [
    losses.length > 0 && `After a conflict with ${unsaid[0]?.with ?? target}, this commit ${losses.join(", and ")}.`,
    removed.length > 0 && `This commit takes ${listSome(removed)} out of the pull request.`,
  ].flatMap((correction) => (correction ? wrap(correction, WIDTH) : []));
  const [subject, ...body] = message.split("\n\n");
  return [subject, ...corrections, ...body].join("\n\n");
}

/** A round is reviewed against the base, so a colleague's file that it reverts would be seen nowhere else. */
function takenOut({ pull, change: { files, settled } }: RunState): string[] {
  const kept = new Set(files.map(({ path }) => path));
  return pull?.round?.paths.filter((path) => !kept.has(path) && !settled.some((one) => concerns(one, path))) ?? [];
}

/** Whether the agent has written a subject, or the goal is one as it stands. */
export function hasSubject(run: RunState): boolean {
  const { goal } = run.task;
  return (
    asSubject(run, run.change.subject ?? "") !== null ||
    (!run.pull && !quotesIssue(run) && firstSentence(goal) === goal && asSubject(run, goal, WIDTH) !== null)
  );
}

/** A model's message, which may come in a code fence. A first line that is too long for a subject is part of the body. */
export function splitMessage(reply: string): { subject?: string; summary: string } {
  const text = reply.replace(/^```\w*\n(.*)\n```$/s, "$1").trim();
  const subject = firstLine(text, Infinity);
  return subject.length > LONGEST_SUBJECT ? { summary: text } : { subject, summary: text.slice(subject.length).trim() };
}

function firstSentence(text: string): string {
  return firstLine(text, Infinity).split(/(?<=[.!?])\s+(?=\p{Lu})/u)[0] ?? "";
}

/** The line in the repository's style, or null if it is too long: a subject is never cut. */
function asSubject(
  { task, convention, change: { files } }: RunState,
  line: string,
  most = LONGEST_SUBJECT,
): string | null {
  if (!line) return null;
  const styled = convention ? inConvention(line, convention, { ...task, paths: files.map(({ path }) => path) }) : line;
  return [...styled].length <= most ? styled : null;
}

/** `isPart`: the goal asks for more than this commit does, so it can't give the subject. */
function composed(run: RunState, isPart: boolean): string {
  const { subject: written, summary, files } = run.change;
  const names = files.map(({ path }) => path.slice(path.lastIndexOf("/") + 1));
  const lead = firstSentence(summary);
  const ofChange =
    asSubject(run, written ?? "") ??
    (isPart || quotesIssue(run) ? null : asSubject(run, firstSentence(run.task.goal), WIDTH));
  const ofSummary = ofChange ? null : asSubject(run, lead, WIDTH);
  const subject =
    ofChange ??
    ofSummary ??
    asSubject(run, `Update ${listSome(names, 2)}`) ??
    asSubject(run, `Update ${count(files.length, "file")}`);
  const body = ofSummary ? summary.trim().slice(lead.length).trim() : summary;
  // commitlint refuses long lines in the body.
  return [subject, run.convention?.conventional ? wrap(body, WIDTH) : body].filter(Boolean).join("\n\n");
}

/** Git refuses a NUL, and other control characters would play tricks on whoever reads the history. */
export function commitText(message: string): string {
  return message.replace(/(?![\n\t])\p{Cc}/gu, "").trim();
}

/** What the commit says of how it came to land. With no accounts, `user` is whoever answers checkpoints. */
export function trailersOf({ id, review: { approval } }: RunState, verdict: Verdict, user: Identity | null): string[] {
  const named = (outcome: string): string =>
    verdict.checks.flatMap((check) => (check.outcome === outcome ? check.name : [])).join(", ");
  const weakenings = verdict.findings.filter(isWeakening).length;
  const parts = [
    named("passed") && `passed ${named("passed")}`,
    named("preexisting") && `nothing new in ${named("preexisting")}`,
    weakenings > 0 && `${count(weakenings, "weakening")} acknowledged`,
    verdict.findings.some(isUnchecked) && "not all was checked",
    verdict.checks.some(({ name, outcome }) => name === "elsewhere" && outcome === "not_run") &&
      "some suites run elsewhere",
  ];
  const person = approval?.by ?? user;
  const approver = person ? `${person.name} <${person.email}>` : "a person with no git identity";
  return [
    `${RUN_TRAILER}: ${id}`,
    `Holdpoint-Verdict: ${parts.filter(Boolean).join("; ")}`,
    `Approved-by: ${approval?.waived ? "nobody (the task let a small green change merge by itself)" : approver}`,
  ].map((line) => firstLine(commitText(line), Infinity));
}

/** In a team, only Holdpoint says who approved. */
export function withoutApprovals(message: string): string {
  return message.replace(/^Approved-by\s*:.*\n?/gim, "").trim();
}
