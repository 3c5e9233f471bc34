import { Check } from "lucide-react";
import { use, type ReactNode } from "react";
import { api, queryClient } from "../data/api";
import { Button } from "../ui/button";
import { FormContext } from "../ui/form-context";
import { Refusal } from "../ui/states";

export function refreshSettings(): Promise<void> {
  // Saving doesn't wait for the providers' lists.
  void queryClient.invalidateQueries(api.settings.models.queryFilter());
  void queryClient.invalidateQueries(api.settings.agents.queryFilter());
  return queryClient.invalidateQueries(api.settings.get.queryFilter());
}

/** The end of a form: its button, and whether what the form shows is saved. */
export function SaveRow({
  command,
  onDiscard,
  children,
}: {
  command: { isPending: boolean; isSuccess: boolean; error: { message: string } | null; reset: () => void };
  onDiscard?: () => void;
  children?: ReactNode;
}): ReactNode {
  const { draft } = use(FormContext);
  const discard = (): void => {
    draft?.clear();
    command.reset();
    onDiscard?.();
  };
  return (
    <>
      <Refusal error={command.error} />
      <div className="flex flex-wrap items-center gap-2">
        <Button type="submit" look="primary" busy={command.isPending}>
          Save
        </Button>
        {children}
        <span role="status" className="flex items-center gap-1 text-good">
          {draft?.hasChanges ? (
            <span className="text-hold">Not saved yet</span>
          ) : (
            command.isSuccess && (
              <>
                <Check />
                Saved
              </>
            )
          )}
        </span>
        {draft?.hasChanges && (
          <Button look="quiet" className="ml-auto" disabled={command.isPending} onClick={discard}>
            Discard
          </Button>
        )}
      </div>
    </>
  );
}
