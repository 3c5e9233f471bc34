import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import { api } from "../data/api";
import { useCaller } from "../data/use-caller";
import { wayOf } from "../landing/words";
import { useOpenRun } from "../new-task/use-open-run";
import { Button } from "../ui/button";
import { Notice, Refusal } from "../ui/states";

/** A branch can move without any event of the run, so the page has to ask. */
const ASK_EVERY_MS = 15_000;

export function useBranchNews(run: RunView): string | null {
  const enabled = run.kind === "review" && run.checkpoint?.kind === "merge";
  const options = { enabled, refetchInterval: ASK_EVERY_MS, gcTime: 0 };
  const { data } = useQuery(api.changes.branchNews.queryOptions({ runId: run.id }, options));
  return (enabled && data) || null;
}

/** What a person must know before they read the change. */
export function ReviewNotices({ run }: { run: RunView }): ReactNode {
  const news = useBranchNews(run);
  const review = useMutation(api.runs.review.mutationOptions({ onSuccess: useOpenRun() }));
  const { is } = useCaller();
  const { projectId, task, review: reviewed } = run;
  const action = reviewed && is("member") && (
    <Button
      small
      className="text-ink"
      busy={review.isPending}
      onClick={() =>
        review.mutate({
          projectId,
          branch: reviewed.checkout ? undefined : reviewed.branch,
          target: task.target,
          land: wayOf(run.delivery),
          protect: task.protect,
        })
      }
    >
      Review it as it is now
    </Button>
  );
  return (
    <>
      {run.askedAgain && <Notice tone="hold">{run.askedAgain}</Notice>}
      {news && (
        <Notice tone="hold" action={action}>
          {news}
        </Notice>
      )}
      <Refusal error={review.error} />
    </>
  );
}
