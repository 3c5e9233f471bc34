import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import { api, showRun } from "../data/api";
import { store } from "../data/use-stored";
import { ROUND_ENDS } from "../landing/words";
import { storedNames } from "../review/use-review";
import { Confirm, Modal } from "../ui/dialogs";
import { Refusal } from "../ui/states";

// The dialogs behind a run's menu. The page is drawn without waiting for their code.

interface Props {
  run: RunView;
  onClose: () => void;
}

function cancelWords({ pull, delivery, stop, files }: RunView): Record<"title" | "description" | "verb", string> {
  const sent = delivery?.pull && stop?.reason === "merge" && "Whatever has reached the forge already stays there.";
  if (pull) {
    const description = sent ? `Only this round is given up. ${sent}` : ROUND_ENDS;
    return { title: "Give up this round?", description, verb: "Give up the round" };
  }
  const stays = sent || `${delivery?.pull?.existing ? "The pull request" : "Your repository"} stays as it is.`;
  return {
    title: "Cancel this run?",
    description: `${stays} The run can't be resumed${files.length > 0 ? ", but its patch can still be downloaded" : ""}.`,
    verb: "Cancel the run",
  };
}

export function CancelRun({ run, onClose }: Props): ReactNode {
  const cancel = useMutation(
    api.runs.cancel.mutationOptions({
      onSuccess(view) {
        // They were written for this round's commit, and would be offered for the next.
        const { message, replies } = storedNames(run);
        for (const draft of [message, replies]) store(draft, null);
        showRun(view);
      },
    }),
  );
  return (
    <Confirm
      danger
      {...cancelWords(run)}
      command={cancel}
      onConfirm={() => cancel.mutate({ runId: run.id }, { onSuccess: onClose })}
      onClose={onClose}
    />
  );
}

export function TakeOver({ run, onClose }: Props): ReactNode {
  const takeOver = useMutation(api.changes.takeOver.mutationOptions({ onSuccess: showRun }));
  return (
    <Confirm
      title="Take the work over"
      description="The change, as it is now, becomes one commit on a new branch of your repository. Your checkout is not touched."
      verb="Create the branch"
      command={takeOver}
      onConfirm={() => takeOver.mutate({ runId: run.id }, { onSuccess: onClose })}
      onClose={onClose}
    />
  );
}

export function NoPatch({ error, onClose }: { error: Error; onClose: () => void }): ReactNode {
  return (
    <Modal title="There is no patch" description="The download failed." onClose={onClose}>
      <Refusal error={error} />
    </Modal>
  );
}
