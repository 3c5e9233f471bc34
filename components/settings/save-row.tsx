import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { api, queryClient } from "../data/api";
import { Button } from "../ui/button";
import { Refusal } from "../ui/states";

export function refreshSettings(): Promise<void> {
  // Saving doesn't wait for the providers' lists.
  void queryClient.invalidateQueries(api.settings.models.queryFilter());
  return queryClient.invalidateQueries(api.settings.get.queryFilter());
}

/** The end of a form: its button, and how saving went. */
export function SaveRow({
  command,
  children,
}: {
  command: { isPending: boolean; isSuccess: boolean; error: { message: string } | null };
  children?: ReactNode;
}): ReactNode {
  return (
    <>
      <Refusal error={command.error} />
      <div className="flex flex-wrap items-center gap-2">
        <Button type="submit" look="primary" busy={command.isPending}>
          Save
        </Button>
        {children}
        <span role="status" className="flex items-center gap-1 text-good">
          {command.isSuccess && (
            <>
              <Check />
              Saved
            </>
          )}
        </span>
      </div>
    </>
  );
}
