import { firstLine } from "@/server/core/base/text";
import type { RunView } from "@/server/core/views/view";

export const followUpDraft = ({ id }: RunView): string => `follow-up:${id}`;

/** Only an answer suggests what to do next. */
export function followUpGoal({ kind, status, goal }: RunView): string {
  return kind === "question" && status === "done" ? `Act on your answer to “${firstLine(goal, 120)}”` : "";
}
