import { useMutation } from "@tanstack/react-query";
import { CornerDownRight, GitPullRequestArrow, Undo2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import { api } from "../data/api";
import { withParams } from "../data/use-address";
import { useCaller } from "../data/use-caller";
import { useOpenRun } from "../new-task/use-open-run";
import { Button, buttonClass, LinkButton } from "../ui/button";
import { Confirm } from "../ui/dialogs";
import { wayOf } from "./words";

/** What a person can do with a change that has landed. */
export function LandedActions({ run }: { run: RunView }): ReactNode {
  const [asking, setAsking] = useState(false);
  const undo = useMutation(api.runs.undo.mutationOptions({ onSuccess: useOpenRun() }));
  const mayAct = useCaller().is("member");
  if (!run.merged) return null;
  const followUp = { project: run.projectId, target: run.merged.branch, land: wayOf(run.delivery) };
  return (
    <div className="flex flex-wrap gap-2">
      {run.delivered?.url && (
        <a href={run.delivered.url} target="_blank" rel="noreferrer" className={buttonClass({ look: "primary" })}>
          <GitPullRequestArrow />
          Open the pull request
        </a>
      )}
      {mayAct && run.delivered && (
        <LinkButton href={withParams("/new", followUp)}>
          <CornerDownRight />
          Follow up
        </LinkButton>
      )}
      {mayAct && !run.takenAlong && (
        <Button onClick={() => setAsking(true)}>
          <Undo2 />
          Undo
        </Button>
      )}
      {asking && (
        <Confirm
          title="Undo this change?"
          description="A new run reverts its commit. The revert is checked like any change, and lands only once you approve it."
          verb="Start the undo"
          command={{ isPending: undo.isPending || undo.isSuccess, error: undo.error }}
          onConfirm={() => undo.mutate({ runId: run.id })}
          onClose={() => {
            undo.reset();
            setAsking(false);
          }}
        />
      )}
    </div>
  );
}
