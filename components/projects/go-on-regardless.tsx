import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { WAY_PAST_BASE } from "@/server/core/model/profile";
import type { RunView } from "@/server/core/views/view";
import { api, client, queryClient, showRun } from "../data/api";
import { Button } from "../ui/button";
import { Refusal } from "../ui/states";

/** For a run that stopped because its base's checks prove little. */
export function GoOnRegardless({ run }: { run: RunView }): ReactNode {
  const goOn = useMutation({
    async mutationFn() {
      await client.projects.acceptBase.mutate({ projectId: run.projectId, accepted: true });
      void queryClient.invalidateQueries(api.projects.pathFilter());
      showRun(await client.runs.resume.mutate({ runId: run.id }));
    },
  });
  if (!run.stop?.message.endsWith(WAY_PAST_BASE)) return null;
  return (
    <>
      <Button busy={goOn.isPending} onClick={() => goOn.mutate()}>
        Go on regardless in this project
      </Button>
      <Refusal error={goOn.error} />
    </>
  );
}
