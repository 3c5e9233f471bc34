import type { ReactNode } from "react";
import { count, firstLine } from "@/server/core/base/text";
import { describeCost } from "@/server/core/model/spending";
import { hasEnded } from "@/server/core/run/state";
import type { RunView } from "@/server/core/views/view";
import { useProjectNames } from "../data/use-project-names";
import { compact, duration } from "../ui/format";
import { Link } from "../ui/link";
import { Badge, StatusBadge } from "../ui/status";
import { Code, Elapsed } from "../ui/text";
import { RunActions } from "./run-actions";

export function RunHeader({ run }: { run: RunView }): ReactNode {
  const nameOf = useProjectNames();
  const { usage } = run;
  return (
    <div className="flex flex-col gap-1.5">
      <div className="flex flex-wrap items-start justify-between gap-x-3 gap-y-1.5">
        <h1 className="min-w-0 flex-1 basis-56 pt-1 text-xl font-semibold tracking-tight wrap-anywhere">
          {firstLine(run.goal, 160)}
        </h1>
        <RunActions run={run} />
      </div>
      <div className="flex flex-wrap items-center gap-x-4 gap-y-1.5 text-muted tabular-nums">
        <span className="flex flex-wrap gap-1.5">
          <StatusBadge run={run} />
          {run.scripted && <Badge>Scripted example</Badge>}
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
        {run.author && <span title={run.author.email}>Started by {run.author.name}</span>}
        {run.approver && <span title={run.approver.email}>Approved by {run.approver.name}</span>}
        {run.undoes && (
          <Link href={`/runs/${run.undoes}`} className="link">
            The run that it undoes
          </Link>
        )}
        {run.follows && (
          <Link href={`/runs/${run.follows}`} className="link">
            The run that it {run.kind === "question" ? "is about" : "follows up"}
          </Link>
        )}
        <span title="Since it was created">
          {hasEnded(run.status) ? duration(run.updatedAt - run.createdAt) : <Elapsed since={run.createdAt} />}
        </span>
        {run.attempts > 0 && (
          <span>
            Attempt {run.attempts} of {run.limits.maxAttempts}
          </span>
        )}
        {run.steps > 0 && !run.scripted && (
          <span title={count(usage.inputTokens + usage.outputTokens, "token")}>
            {compact(usage.inputTokens + usage.outputTokens)} tokens · {describeCost(run)}
          </span>
        )}
      </div>
    </div>
  );
}
