import wrap from "wrap-ansi";
import { count, firstLine } from "../base/text";
import type { Identity } from "../model/commit";
import { givenUp } from "../model/conflict";
import { inConvention } from "../model/convention";
import { isUnchecked, isWeakening } from "../model/finding-kinds";
import { commitOf } from "../model/source";
import type { Verdict } from "../model/verdict";
import type { RunState } from "./state";

/** A commit is found again by this trailer, even after a person has rebased it. */
export const RUN_TRAILER = "Holdpoint-Run";

const BODY_WIDTH = 72;

export function proposedMessage(run: RunState): string {
  const { task } = run;
  const { files, settled, summary } = run.change;
  const given = run.review.ownMessage ?? commitOf(run.source)?.message;
  const unsaid = settled.filter(({ inOwnMessage }) => !inOwnMessage);
  const losses = [...new Set(unsaid.flatMap((conflict) => givenUp(conflict, files, task.target) ?? []))];
  if (losses.length === 0) return given ?? composed(run, task.goal, summary);

  // The goal asks for more than now lands. The summary was written after the conflict, so that gives the subject.
  const [headline = "", ...rest] = summary.trim().split("\n");
  const message = given ?? composed(run, headline || `Change ${count(files.length, "file")}`, rest.join("\n").trim());
  const [subject, ...body] = message.split("\n\n");
  const correction = `After a conflict with ${task.target}, this commit ${losses.join(", and ")}.`;
  return [subject, wrap(correction, BODY_WIDTH), ...body].join("\n\n");
}

function composed({ task, convention, change: { files } }: RunState, headline: string, summary: string): string {
  const line = firstLine(headline, Infinity);
  const whole = convention ? inConvention(line, convention, { ...task, paths: files.map(({ path }) => path) }) : line;
  const subject = firstLine(whole);
  const body = [whole !== subject && line, summary].filter(Boolean).join("\n\n");
  // commitlint refuses long lines in the body.
  return [subject, convention?.conventional ? wrap(body, BODY_WIDTH) : body].filter(Boolean).join("\n\n");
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
