import type { ReviewedBranch } from "./commit";

/** Where a run's change comes from. */
export type Source = BuiltinSource | AcpSource | CommitSource;

export interface BuiltinSource {
  kind: "builtin";
  /** It only answers, and changes nothing. */
  question: boolean;
  /** The run whose conversation it goes on from. */
  follows: string | null;
}

/** An outside agent, which speaks the Agent Client Protocol. Questions always go to the built-in one. */
export interface AcpSource {
  kind: "acp";
  name: string;
  question: false;
  follows: string | null;
}

/** A change that exists already. An undo names the commit to revert, with the revert's own message and author. */
export type CommitSource = ({ kind: "branch" } | { kind: "undo"; runId: string }) & ReviewedBranch;

/** The commit that the change comes from, or null if an agent makes it. */
export function commitOf(source: Source): CommitSource | null {
  return source.kind === "branch" || source.kind === "undo" ? source : null;
}
