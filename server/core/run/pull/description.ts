import { count, firstLine, keepEnds } from "../../base/text";
import { evidenceOf, shortfalls } from "../../model/evidence";
import { FINDING_KINDS, isUnchecked, isWeakening } from "../../model/finding-kinds";
import { inert } from "../../model/forge-text";
import type { Finding, Verdict } from "../../model/verdict";
import type { RunState } from "../state";

// What Holdpoint writes about a change on its pull request.

const BEGIN = "<!-- holdpoint:report -->";
const END = "<!-- /holdpoint:report -->";
/** GitHub takes 65,536 characters in all. */
const MOST_SUMMARY = 20_000;
const MOST_LISTED = 30;
const OUTCOMES = { passed: "passed", failed: "failed", preexisting: "nothing new", not_run: "not run" };

export interface Vouching {
  verdict: Verdict;
  /** Both are null until the change has been approved. */
  commit: string | null;
  approver: string | null;
}

/** A path or a message, which must read as it is and not as Markdown. */
const literal = (text: string): string => firstLine(text, 300).replace(/[\\`*_[\]<>|~]/g, "\\$&");

function listFindings(title: string, findings: readonly Finding[]): string {
  if (findings.length === 0) return `**${title}:** none.`;
  const lines = findings.slice(0, MOST_LISTED).map(({ kind, file, line, message }) => {
    const place = file && ` (${literal(line ? `${file}:${line}` : file)})`;
    return `- ${FINDING_KINDS[kind].label}${place}: ${literal(message)}`;
  });
  const rest = findings.length > MOST_LISTED ? [`- and ${findings.length - MOST_LISTED} more`] : [];
  return [`**${title}:**`, ...lines, ...rest].join("\n");
}

function describeEvidence({ evidence: gathered }: RunState): string {
  const evidence = evidenceOf(gathered);
  if (!evidence) return gathered ? "nothing could be measured." : "not gathered.";
  const { lines, unrun, mutants } = evidence;
  const lacking = shortfalls(evidence);
  const found =
    lines === 0
      ? "no line of code was added or edited."
      : `the tests run ${lines - unrun.length} of ${count(lines, "changed line")} of code, and notice ${mutants.tried - mutants.survived.length} of ${count(mutants.tried, "small fault")} made there.`;
  return lacking.length > 0 ? `${found} Still open: ${lacking.join(", ")}.` : found;
}

function describeApproval({ review }: RunState, approver: string | null): string {
  if (review.approval?.waived) return "Approved by nobody: the task let a small green change go on by itself.";
  return `Approved by ${approver ?? "whoever approves it"}.`;
}

/** It is about the whole pull request at one commit, and a later one takes its place. */
export function reportOf(run: RunState, { verdict, commit, approver }: Vouching): string {
  const { checks, findings, base } = verdict;
  const parts = [
    // At this level it is part of the template's section, which would otherwise look empty.
    `#### Checked by Holdpoint${commit ? ` at ${commit.slice(0, 7)}` : ""}`,
    `The gate passed, against ${base.slice(0, 7)}. ${describeApproval(run, approver && literal(approver))}`,
    checks
      .map(({ name, outcome, message }) => `- ${literal(name)}, ${OUTCOMES[outcome]}: ${literal(message)}`)
      .join("\n"),
    listFindings(
      "Acknowledged weakenings",
      findings.filter((finding) => isWeakening(finding) && !isUnchecked(finding)),
    ),
    listFindings("Not checked", findings.filter(isUnchecked)),
    `**Evidence:** ${describeEvidence(run)}`,
  ];
  return [BEGIN, inert(parts.join("\n\n")), END].join("\n\n");
}

/** For the commit status, of which GitHub takes 140 characters. */
export function statusOf(run: RunState, { verdict, approver }: Vouching): string {
  const weakenings = verdict.findings.filter(isWeakening).length;
  const caveat = weakenings > 0 ? `, with ${count(weakenings, "weakening")}` : "";
  const line = `The gate passed${caveat}. ${describeApproval(run, approver)}`;
  // GitHub refuses a character of four bytes there.
  return firstLine(line.replace(/[\u{10000}-\u{10ffff}]/gu, ""), 140);
}

/** People may have edited the rest of the description, so only the report is replaced. */
export function withReport(description: string, report: string): string {
  const begin = description.lastIndexOf(BEGIN);
  const end = description.indexOf(END, begin);
  if (begin < 0 || end < 0) return `${description.trimEnd()}\n\n${report}`;
  return description.slice(0, begin) + report + description.slice(end + END.length);
}

const FOR_SUMMARY = /summary|descri|overview|\bwhat\b|^\W*(proposed )?changes?\W*$/i;
const FOR_ISSUE = /\b(issues?|tickets?)\b/i;
const FOR_REPORT = /\b(test(s|ed|ing)?|verif\w+|validat\w+)\b/i;

/** The repository's template stays whole, with its boxes unticked. Each part goes under the heading that asks for it. */
export function describePull(
  run: RunState,
  { message, template, report }: { message: string; template: string; report: string },
): { title: string; body: string } {
  const [subject = "", ...rest] = message.trim().split("\n");
  const summary = inert(keepEnds(rest.join("\n").trim(), MOST_SUMMARY));
  const sections = sectionsOf(template);
  const unplaced = (text: string, heading: RegExp): string => {
    const section = sections.find(({ title, isFilled }) => !isFilled && heading.test(title));
    if (!section || !text) return text;
    Object.assign(section, { text: `${section.text.trimEnd()}\n\n${text}`, isFilled: true });
    return "";
  };
  const first = unplaced(summary, FOR_SUMMARY);
  const closing = unplaced(run.issue ? `Closes #${run.issue.number}` : "", FOR_ISSUE);
  const last = unplaced(report, FOR_REPORT);
  const parts = [first, closing, ...sections.map(({ text }) => text.trim()), last];
  return { title: inert(firstLine(subject, 200)), body: parts.filter(Boolean).join("\n\n") };
}

/** A heading inside a comment or a fence is none: what went under it would not be seen. */
function sectionsOf(template: string): { title: string; text: string; isFilled: boolean }[] {
  const text = template.replace(/\r\n/g, "\n").replace(/^---\n[^]*?\n---\n/, "");
  const marks = text.matchAll(/<!--[^]*?-->|^```[^]*?^```|^(#{1,6} .+|\*\*.+\*\*:? *)$/gm);
  const headings = [...marks].flatMap(({ 1: title, index }) => (title ? { title, index } : []));
  return [{ title: "", index: 0 }, ...headings].map(({ title, index }, at) => ({
    title,
    text: text.slice(index, headings[at]?.index),
    isFilled: false,
  }));
}
