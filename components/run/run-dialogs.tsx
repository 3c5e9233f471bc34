import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import { api, showRun } from "../data/api";
import { Confirm, Modal } from "../ui/dialogs";
import { Refusal } from "../ui/states";

// The dialogs behind a run's menu. The page is drawn without waiting for their code.

interface Props {
  run: RunView;
  onClose: () => void;
}

export function CancelRun({ run, onClose }: Props): ReactNode {
  const cancel = useMutation(api.runs.cancel.mutationOptions({ onSuccess: showRun }));
  return (
    <Confirm
      danger
      title="Cancel this run?"
      description={`Your repository stays as it is. The run can't be resumed${run.files.length > 0 ? ", but its patch can still be downloaded" : ""}.`}
      verb="Cancel the run"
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
