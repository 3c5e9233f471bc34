import type { ReactNode } from "react";
import { firstLine } from "@/server/core/base/text";
import type { RunView } from "@/server/core/views/view";
import { useProjectNames } from "../data/use-project-names";
import { ForgeLink } from "../pull/forge-link";
import { Link } from "../ui/link";
import { Badge, StatusBadge } from "../ui/status";
import { Code } from "../ui/text";
import { RunActions } from "./run-actions";
import { RunFigures } from "./run-figures";

/** `onReview` is set while a change waits for approval on a tab that is not open. */
export function RunHeader({ run, onReview }: { run: RunView; onReview: (() => void) | null }): ReactNode {
  const nameOf = useProjectNames();
  // Once the run follows it, the pull request has a card.
  const reviewed = !run.pull && run.delivery?.pull?.existing;
  return (
    <div className="flex flex-col gap-1.5">
      <div className="flex flex-wrap items-start justify-between gap-x-3 gap-y-1.5">
        <h1
          title={firstLine(run.goal, 400)}
          className="min-w-0 flex-1 basis-56 pt-1 text-xl font-semibold tracking-tight wrap-anywhere lg:line-clamp-1"
        >
          {firstLine(run.goal, 160)}
        </h1>
        <RunActions run={run} onReview={onReview} />
      </div>
      <div className="flex flex-wrap items-center gap-x-4 gap-y-1.5 text-muted tabular-nums">
        <span className="flex flex-wrap gap-1.5">
          <StatusBadge run={{ ...run, reason: run.stop?.reason }} />
          {run.scripted && <Badge>Scripted example</Badge>}
          {run.task.agent && <Badge>Agent: {run.task.agent}</Badge>}
          {!run.sandboxed && <Badge tone="hold">No sandbox</Badge>}
        </span>
        <span>
          <Link
            href={`/projects/${run.projectId}`}
            className="underline decoration-current/40 underline-offset-2 hover:text-ink"
          >
            {nameOf(run.projectId) || "Project"}
          </Link>{" "}
          {run.kind === "question" ? "on" : "→"} <Code>{run.task.target}</Code>
        </span>
        {run.issue && <ForgeLink url={run.issue.url}>Issue #{run.issue.number}</ForgeLink>}
        {reviewed && <ForgeLink url={reviewed.url}>Pull request #{reviewed.number}</ForgeLink>}
        {run.author && <span title={run.author.email}>Started by {run.author.name}</span>}
        {run.approver && <span title={run.approver.email}>Approved by {run.approver.name}</span>}
        {run.undoes && (
          <Link href={`/runs/${run.undoes}`} className="link">
            The run that it undoes
          </Link>
        )}
        {run.review?.checkout && (
          <span>
            From the working tree on <Code>{run.review.branch}</Code>
          </span>
        )}
        {run.review?.earlier && (
          <Link href={`/runs/${run.review.earlier.latest}`} className="link">
            The review before
          </Link>
        )}
        {run.follows && (
          <Link href={`/runs/${run.follows}`} className="link">
            The run that it {run.kind === "question" ? "is about" : "follows up"}
          </Link>
        )}
        <div className="xl:ml-auto">
          <RunFigures run={run} />
        </div>
      </div>
    </div>
  );
}
