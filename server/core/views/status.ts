import type { PullStatus } from "../model/forge";
import type { RunKind } from "../run/answering";
import type { Status } from "../run/events";
import type { RunPull } from "../run/state";

export const STATUS_WORDS: Record<Status, string> = {
  queued: "Queued",
  working: "Working",
  waiting_approval: "Needs approval",
  blocked: "Blocked",
  done: "Merged",
  failed: "Failed",
  cancelled: "Cancelled",
};

const PULL_WORDS: Record<PullStatus, string> = { open: "In review", merged: "Merged", closed: "Closed" };

export function statusWord({
  status,
  kind,
  delivered,
  undone,
  reason,
  pullRequest,
}: {
  status: Status;
  kind?: RunKind;
  delivered?: unknown;
  undone?: unknown;
  reason?: string | null;
  pullRequest?: { state: PullStatus } | null;
}): string {
  if (undone) return "Undone";
  if (reason === "revised") return "Changes requested";
  if (reason === "pull_request") return "Needs you";
  if (pullRequest && status === "done") return PULL_WORDS[pullRequest.state];
  if (kind === "question" && status === "done") return "Answered";
  return delivered ? "Delivered" : STATUS_WORDS[status];
}

/** How a pull request stands, in a line. */
export function describePullStanding(pull: Pick<RunPull, "number" | "state" | "isDraft" | "mergeCommit">): string {
  const name = `Pull request #${pull.number}`;
  if (pull.state === "open") return `${name} is ${pull.isDraft ? "a draft" : "open"}`;
  if (pull.state === "closed") return `${name} was closed without a merge`;
  return `${name} was merged${pull.mergeCommit ? ` as ${pull.mergeCommit.slice(0, 7)}` : ""}`;
}

export function needsPerson(status: Status): boolean {
  return status === "waiting_approval" || status === "blocked";
}
