import { useMutation } from "@tanstack/react-query";
import type { Answer } from "@/server/core/model/checkpoint";
import type { Done } from "@/server/core/model/task";
import type { Upload } from "../compose/use-message";
import { api, showRun } from "../data/api";

export type Terms = Partial<Answer> & { done?: Done; attachments?: Upload[] };

export interface Answering {
  give(decision: Answer["decision"], rest?: Terms, onSuccess?: () => void): void;
  reset: () => void;
  isPending: boolean;
  error: { message: string } | null;
}

export function useAnswer(checkpointId: string): Answering {
  const { mutateAsync, reset, isPending, error } = useMutation(api.runs.answer.mutationOptions({ onSuccess: showRun }));
  return {
    // A callback given to `mutate` would be dropped if the answer unmounted the asking component first.
    give: (decision, rest, onSuccess) =>
      void mutateAsync({ ...rest, checkpointId, decision }).then(onSuccess, () => undefined),
    reset,
    isPending,
    error,
  };
}
