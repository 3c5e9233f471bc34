import type { ReviewedBranch } from "./commit";

/** Where a run's change comes from. */
export type Source = AgentSource | CommitSource;

export interface AgentSource {
  kind: "builtin";
}

/** A change that exists already. An undo names the commit to revert, with the revert's own message and author. */
export type CommitSource = ({ kind: "branch" } | { kind: "undo"; runId: string }) & ReviewedBranch;

/** The name of a source in JSON and on pages. */
export const RUN_KINDS = { builtin: "task", branch: "review", undo: "undo" } as const;
export type RunKind = (typeof RUN_KINDS)[Source["kind"]];

/** The commit that the change comes from, or null if an agent makes it. */
export function commitOf(source: Source): CommitSource | null {
  return source.kind === "builtin" ? null : source;
}
