import { count } from "../base/text";

/** What deleting a run takes away. Its questions and follow-ups each hold a copy of its conversation. */
export interface DeletionPlan {
  id: string;
  title: string;
  isOpen: boolean;
  hasLanded: boolean;
  /** The number of its pull request, if that is open. */
  openPull?: number;
  questions: string[];
  /** These are work of their own, so they go only if a person agrees to each. */
  followUps: { id: string; title: string }[];
}

/** What a person is told before they agree, on the page and in a terminal. The list of follow-ups comes next. */
export function describePlan({ isOpen, hasLanded, openPull, questions, followUps }: DeletionPlan): string[] {
  return [
    isOpen && "It is still open, and is cancelled first.",
    "Its conversation, its change and all else that Holdpoint keeps of it are removed. That can't be undone.",
    hasLanded ? "What it landed stays in the repository." : "The repository stays as it is.",
    openPull !== undefined && `Pull request #${openPull} stays open with its branch, and is no longer followed.`,
    questions.length > 0 && `${count(questions.length, "question")} about it will go too.`,
    followUps.length > 0 && "These follow-ups hold a copy of its conversation, and will go too:",
  ].filter((line) => line !== false);
}
