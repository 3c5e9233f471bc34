import type { RunKind } from "../run/answering";
import type { Status } from "../run/events";

export const STATUS_WORDS: Record<Status, string> = {
  queued: "Queued",
  working: "Working",
  waiting_approval: "Needs approval",
  blocked: "Blocked",
  done: "Merged",
  failed: "Failed",
  cancelled: "Cancelled",
};

export function statusWord({
  status,
  kind,
  delivered,
  undone,
  reason,
}: {
  status: Status;
  kind?: RunKind;
  delivered?: unknown;
  undone?: unknown;
  reason?: string | null;
}): string {
  if (undone) return "Undone";
  if (reason === "revised") return "Changes requested";
  if (kind === "question" && status === "done") return "Answered";
  return delivered ? "Delivered" : STATUS_WORDS[status];
}

export function needsPerson(status: Status): boolean {
  return status === "waiting_approval" || status === "blocked";
}
