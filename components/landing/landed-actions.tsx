import { useMutation } from "@tanstack/react-query";
import { GitPullRequestArrow, Undo2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import { api } from "../data/api";
import { useCaller } from "../data/use-caller";
import { useOpenRun } from "../new-task/use-open-run";
import { Button, buttonClass } from "../ui/button";
import { Confirm } from "../ui/dialogs";

/** What a person can do with a change that has landed. */
export function LandedActions({ run }: { run: RunView }): ReactNode {
  const [asking, setAsking] = useState(false);
  const undo = useMutation(api.runs.undo.mutationOptions({ onSuccess: useOpenRun() }));
  const mayAct = useCaller().is("member");
  if (!run.merged) return null;
  return (
    <div className="flex flex-wrap gap-2">
      {run.delivered?.url && (
        <a href={run.delivered.url} target="_blank" rel="noreferrer" className={buttonClass({ look: "primary" })}>
          <GitPullRequestArrow />
          Open the pull request
        </a>
      )}
      {mayAct && !run.takenAlong && !run.undone && (
        <Button shortcut="u" onClick={() => setAsking(true)}>
          <Undo2 />
          Undo
        </Button>
      )}
      {asking && (
        <Confirm
          title="Undo this change?"
          description="A new run reverts its commit. The revert is checked like any change, and lands only once it is approved."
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
