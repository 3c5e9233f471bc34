import { Info } from "lucide-react";
import { Tooltip } from "radix-ui";
import { useState, type ReactNode } from "react";

/** What a term means: on hover, on focus, or on a tap. */
export function Definition({ term, children }: { term: string; children: string }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <Tooltip.Provider delayDuration={100}>
      <Tooltip.Root open={open} onOpenChange={setOpen}>
        <Tooltip.Trigger
          aria-label={`About “${term}”`}
          className="grid size-6 shrink-0 place-items-center rounded text-muted hover:text-ink"
          onClick={(event) => {
            event.preventDefault();
            setOpen(true);
          }}
        >
          <Info className="size-3.5" />
        </Tooltip.Trigger>
        <Tooltip.Portal>
          <Tooltip.Content
            collisionPadding={8}
            className="z-50 max-w-xs rounded-md bg-ink px-3 py-2 text-xs text-surface shadow-lg"
          >
            {children}
          </Tooltip.Content>
        </Tooltip.Portal>
      </Tooltip.Root>
    </Tooltip.Provider>
  );
}
