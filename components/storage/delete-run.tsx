import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { describePlan } from "@/server/core/views/deletion";
import { api } from "../data/api";
import { afterDeletion } from "../data/use-live-queries";
import { Confirm, Modal } from "../ui/dialogs";
import { Link } from "../ui/link";
import { Refusal } from "../ui/states";

const TITLE = "Delete this run?";

export function DeleteRun({ runId, onClose }: { runId: string; onClose: () => void }): ReactNode {
  const query = useQuery(api.data.planRun.queryOptions({ runId }, { gcTime: 0 }));
  // A refusal may be about a follow-up that has just begun, which the dialog then lists.
  const remove = useMutation(
    api.data.deleteRun.mutationOptions({ onSuccess: afterDeletion, onError: () => query.refetch() }),
  );
  const plan = query.data;
  if (!plan) {
    return (
      query.error && (
        <Modal title={TITLE} description="It can’t be deleted just now." onClose={onClose}>
          <Refusal error={query.error} />
        </Modal>
      )
    );
  }
  const followUps = plan.followUps.map(({ id }) => id);
  return (
    <Confirm
      danger
      title={TITLE}
      description={describePlan(plan).join(" ")}
      verb={followUps.length > 0 ? "Delete them all" : "Delete the run"}
      command={remove}
      onConfirm={() => remove.mutate({ runId, followUps })}
      onClose={onClose}
    >
      {followUps.length > 0 && (
        <ul className="list-disc pl-5 wrap-anywhere">
          {plan.followUps.map(({ id, title }) => (
            <li key={id}>
              <Link href={`/runs/${id}`} className="link">
                {title}
              </Link>
            </li>
          ))}
        </ul>
      )}
    </Confirm>
  );
}
