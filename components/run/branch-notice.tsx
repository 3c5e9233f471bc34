import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { isRemoteUrl } from "@/server/core/base/location";
import { hasEnded } from "@/server/core/run/state";
import type { RunView } from "@/server/core/views/view";
import { api, showRun } from "../data/api";
import { Button } from "../ui/button";
import { Notice, Refusal } from "../ui/states";
import { Code } from "../ui/text";

export function BranchNotice({ run }: { run: RunView }): ReactNode {
  const handBack = useMutation(api.changes.handBack.mutationOptions({ onSuccess: showRun }));
  const { data: projects } = useQuery(api.projects.list.queryOptions());
  const isRemote = projects?.some(({ id, location }) => id === run.projectId && isRemoteUrl(location));
  if (!run.branch || run.merged) return null;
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
