import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import { api, showRun } from "../data/api";
import { useCaller } from "../data/use-caller";
import { Button } from "../ui/button";
import { Notice, Refusal } from "../ui/states";

/** Settings can change without any event of the run, so the page has to ask. */
const ASK_EVERY_MS = 10_000;

/** Says when the verdict was made with other checks than the project has now, and when it was made again for that. */
export function ChecksNotice({ run }: { run: RunView }): ReactNode {
  if (run.checkpoint?.kind === "merge") return <WaitingVerdict key={run.checkpoint.id} run={run} />;
  return <CheckedAgain run={run} />;
}

function CheckedAgain({ run }: { run: RunView }): ReactNode {
  if (!run.checkedAgain || !run.gated) return null;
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
