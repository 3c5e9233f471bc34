import { GitCommitHorizontal } from "lucide-react";
import type { ReactNode } from "react";
import { count, listSome } from "@/server/core/base/text";
import type { Inspection } from "@/server/repository/inspect";
import { Notice } from "../ui/states";
import { Code } from "../ui/text";

/** What a run would start from, and what it would not see. */
export function BaseLine({
  target,
  inspection: { base, problem },
}: {
  target: string;
  inspection: Inspection;
}): ReactNode {
  if (!base) return <Notice tone="bad">{problem}</Notice>;
  const { commit, subject, uncommitted } = base;
  return (
    <>
      <p className="flex gap-1.5 text-muted">
        <GitCommitHorizontal className="mt-0.5" />
        <span className="line-clamp-3 wrap-anywhere">
          Starts from <Code>{target}</Code> at <Code>{commit.slice(0, 7)}</Code>: {subject}
        </span>
      </p>
      {uncommitted.length > 0 && (
        <Notice tone="hold">
          The agent won’t see {count(uncommitted.length, "uncommitted file")}: {listSome(uncommitted)}. Commit what it
          needs.
        </Notice>
      )}
    </>
  );
}
