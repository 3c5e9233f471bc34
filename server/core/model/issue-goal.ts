import { firstLine } from "../base/text";
import type { IssueLink } from "./forge";

const LONGEST_TITLE = 150;

const leadOf = (number: number): string => `Resolve issue #${number}`;

/** The goal of a task that has an issue and no words of a person's. The title can't end its own quotation. */
export function goalOfIssue({ number, title }: { number: number; title: string }): string {
  const line = title.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ");
  return `${leadOf(number)}, ${JSON.stringify(firstLine(line, LONGEST_TITLE))}`;
}

interface Aimed {
  task: { goal: string };
  issue?: IssueLink | null;
}

/** Such a goal holds a stranger's words, which must not pass for a person's in a branch's name or a commit's subject. */
export function quotesIssue({ task, issue }: Aimed): boolean {
  return Boolean(issue && task.goal.startsWith(`${leadOf(issue.number)}, "`));
}

export function goalWithoutTitle(run: Aimed): string {
  return run.issue && quotesIssue(run) ? leadOf(run.issue.number) : run.task.goal;
}
