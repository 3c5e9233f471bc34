import { useMutation, useQuery } from "@tanstack/react-query";
import { GitPullRequestArrow, Undo2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { statusWord } from "@/server/core/views/status";
import type { RunView } from "@/server/core/views/view";
import { api } from "../data/api";
import { useCaller } from "../data/use-caller";
import { useOpenRun } from "../new-task/use-open-run";
import { Button, buttonClass, LinkButton } from "../ui/button";
import { Confirm } from "../ui/dialogs";
import { Notice } from "../ui/states";

/** What a person can do with a change that has landed. */
export function LandedActions({ run }: { run: RunView }): ReactNode {
  const [asking, setAsking] = useState(false);
  const undo = useMutation(api.runs.undo.mutationOptions({ onSuccess: useOpenRun() }));
  const mayAct = useCaller().is("member");
  // The shell keeps this list current.
  const { data: open } = useQuery(api.history.open.queryOptions(undefined, { refetchOnMount: false }));
  const undoing = open?.find(({ undoes }) => undoes === run.id);
  if (!run.merged) return null;
  const { pull } = run;
  // The undo of a pull request is one too, and is among `undos` until it is closed.
  const isUndoable = pull ? pull.state === "merged" && !pull.isReviewed && run.undos.length === 0 : !run.takenAlong;
  return (
    <div className="flex flex-wrap gap-2 empty:hidden">
      {run.delivered?.url && !pull && (
        <a href={run.delivered.url} target="_blank" rel="noreferrer" className={buttonClass({ look: "primary" })}>
          <GitPullRequestArrow />
          Open the pull request
        </a>
      )}
      {undoing && (
        <LinkButton href={`/runs/${undoing.id}`}>
          <Undo2 />
          An undo is open: {statusWord(undoing).toLowerCase()}
        </LinkButton>
      )}
      {mayAct && isUndoable && !run.undone && !undoing && (
        <Button shortcut="u" onClick={() => setAsking(true)}>
          <Undo2 />
          Undo
        </Button>
      )}
      {asking && (
        <Confirm
          title="Undo this change?"
          description={
            pull
              ? `A new run reverts pull request #${pull.number}. The revert is checked like any change, and becomes a pull request of its own once it is approved.`
              : "A new run reverts its commit. The revert is checked like any change, and lands only once it is approved."
          }
          verb="Start the undo"
          command={{ isPending: undo.isPending || undo.isSuccess, error: undo.error }}
          onConfirm={() => undo.mutate({ runId: run.id })}
          onClose={() => {
            undo.reset();
            setAsking(false);
          }}
        >
          {pull && pull.head !== pull.approved && (
            <Notice tone="hold">What was pushed to it after {pull.approved.slice(0, 7)} is not reverted.</Notice>
          )}
        </Confirm>
      )}
    </div>
  );
}
