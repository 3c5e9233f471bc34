import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { isRemoteUrl } from "@/server/core/base/location";
import { hasEnded } from "@/server/core/run/state";
import type { RunView } from "@/server/core/views/view";
import { api, showRun } from "../data/api";
import { useCaller } from "../data/use-caller";
import { Button } from "../ui/button";
import { Card } from "../ui/layout";
import { Notice, Paged, Refusal } from "../ui/states";
import { Badge } from "../ui/status";
import { Code, Prose } from "../ui/text";

export function BranchNotice({ run }: { run: RunView }): ReactNode {
  const handBack = useMutation(api.changes.handBack.mutationOptions({ onSuccess: showRun }));
  const { data: projects } = useQuery(api.projects.list.queryOptions());
  const isRemote = projects?.some(({ id, location }) => id === run.projectId && isRemoteUrl(location));
  if (!run.branch || run.merged || run.stop?.reason === "pull_request") return null;
  const open = !hasEnded(run.status);
  const action = open && (
    <Button small className="text-ink" busy={handBack.isPending} onClick={() => handBack.mutate({ runId: run.id })}>
      Hand it back to the gate
    </Button>
  );
  return (
    <>
      <Notice tone="busy" action={action}>
        The work is on a branch of your repository:{" "}
        <Code>
          {isRemote && "git fetch && "}git switch {run.branch}
        </Code>
        .{" "}
        {open
          ? `Commit ${isRemote ? "and push" : "there"}, then hand it back: it replaces this run’s change.`
          : "To merge it, use “Review a branch”."}
      </Notice>
      <Refusal error={handBack.error} />
    </>
  );
}

/** Settings can change without any event of the run, so the page has to ask. */
const ASK_EVERY_MS = 10_000;

/** Says when the verdict was made with other checks than the project has now, and when it was made again for that. */
export function ChecksNotice({ run }: { run: RunView }): ReactNode {
  if (run.checkpoint?.kind === "merge") return <WaitingVerdict key={run.checkpoint.id} run={run} />;
  return <CheckedAgain run={run} />;
}

function CheckedAgain({ run }: { run: RunView }): ReactNode {
  // The reason for a second approval says it already.
  if (!run.checkedAgain || !run.gated || run.askedAgain) return null;
  return <Notice tone="neutral">{run.checkedAgain} The change was checked again.</Notice>;
}

function WaitingVerdict({ run }: { run: RunView }): ReactNode {
  const { data: why } = useQuery(
    api.runs.whyOutdated.queryOptions({ runId: run.id }, { refetchInterval: ASK_EVERY_MS, gcTime: 0 }),
  );
  const checkAgain = useMutation(api.runs.checkAgain.mutationOptions({ onSuccess: showRun }));
  const action = useCaller().is("member") && (
    <Button small className="text-ink" busy={checkAgain.isPending} onClick={() => checkAgain.mutate({ runId: run.id })}>
      Check it again now
    </Button>
  );
  if (!why) return <CheckedAgain run={run} />;
  return (
    <>
      <Notice tone="hold" action={action}>
        {why} The verdict below is from before that. If you approve, the change is checked again before it lands.
      </Notice>
      <Refusal error={checkAgain.error} />
    </>
  );
}

/** What a reviewer asks of work that has no agent here. */
export function FeedbackCard({ run: { id, feedback } }: { run: RunView }): ReactNode {
  if (!feedback) return null;
  return (
    <Card title="Requested changes">
      {feedback.note && <Prose>{feedback.note}</Prose>}
      {feedback.comments.map(({ path, side, line, quote, text }, index) => (
        <div key={index} className="border-l-2 pl-3">
          <p className="text-muted wrap-anywhere">
            {path}:{line}
            {side === "old" && " (removed)"} <Code>{quote.trim()}</Code>
          </p>
          <Prose>{text}</Prose>
        </div>
      ))}
      <p className="text-muted">
        To read this in a terminal: <Code>holdpoint show {id}</Code>. An agent gets it from the tool{" "}
        <Code>get_review</Code>.
      </p>
    </Card>
  );
}

/** The diff can't show what a conflict took out of the change, so this does. */
export function ConflictsCard({ run }: { run: RunView }): ReactNode {
  if (!run.conflicts) return null;
  return (
    <Card title={`Conflicts with ${run.task.target}`}>
      <Paged items={run.conflicts} size={10}>
        {(conflicts) => (
          <ul className="flex flex-col gap-2">
            {conflicts.map(({ what, outcome }, index) => (
              <li key={index} className="flex items-baseline gap-2">
                <Badge tone={outcome ? "neutral" : "hold"}>{outcome ? "Settled" : "Open"}</Badge>
                <p className="min-w-0 wrap-anywhere">
                  {what} <span className="font-medium">{outcome}</span>
                </p>
              </li>
            ))}
          </ul>
        )}
      </Paged>
    </Card>
  );
}
